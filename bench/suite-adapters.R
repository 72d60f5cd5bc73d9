# Every adapter and loss, with all defaults on 1,000 x 10, beside peers with a hand-written wrapper.

set.seed(1)
train <- friedman(1000, 10)
test <- friedman(1000, 10)
data <- joined(train)
small <- function(name, ...) function() fitters[[name]](train, test, ...)
plain <- function(model, predict = by_predict()) function() new_case(model, test, predict)

models <- c(
  sapply(c("lm", "glm", "glmnet", "multinom", "coxph", "nnet", "svm", "ksvm"), small),
  sapply(c("ranger", "randomForest", "gbm", "xgboost", "lightgbm"), small, rounds = 30),
  mgcv = plain(mgcv::gam(
    y ~ s(x1) + s(x2) + s(x3) + x4 + x5 + x6 + x7 + x8 + x9 + x10,
    data = data
  )),
  rpart = plain(rpart::rpart(y ~ ., data)),
  parsnip = plain(generics::fit(parsnip::linear_reg(), y ~ ., data), function(model, X) {
    predict(model, X)$.pred
  }),
  caret = plain(caret::train(y ~ ., data, "lm", trControl = caret::trainControl("none"))),
  mlr3 = plain(mlr3::lrn("regr.rpart")$train(mlr3::as_task_regr(data, "y")), function(model, X) {
    model$predict_newdata(X)$response
  }),
  "unknown class (`ppr`)" = plain(ppr(y ~ ., data = data, nterms = 2))
)

row_losses <- list(
  mse = squared_error,
  rmse = squared_error,
  r2 = squared_error,
  mae = function(y, p) abs(y - p),
  pinball = function(y, p) abs(y - p) / 2,
  poisson_deviance = function(y, p) 2 * (y * base::log(y / p) - y + p),
  gamma_deviance = function(y, p) 2 * (y / p - base::log(y / p) - 1)
)
wrong <- function(y, p) as.double((p > 0.5) != y)
class_losses <- list(
  log_loss = log_error,
  brier = squared_error,
  error_rate = wrong,
  accuracy = wrong,
  balanced_accuracy = wrong,
  hinge = function(y, p) pmax(0, 1 - (2 * y - 1) * p)
)
by_row <- function(row_loss, name, model) {
  function() {
    shift <- function(data) if (model == "lm") replace(data, "y", list(data$y + 20)) else data
    case <- fitters[[model]](shift(train), shift(test))
    replace(
      case,
      c("arguments", "row_loss", "loss"),
      list(list(loss = name, engine = "predict"), row_loss, function(y, p) mean(row_loss(y, p)))
    )
  }
}
losses <- c(
  Map(by_row, row_losses, names(row_losses), "lm"),
  Map(by_row, class_losses, names(class_losses), "glm"),
  auc = function() {
    with_loss(small("glm")(), "auc", function(y, p) mean(rank(p)[y == 1]), engine = "predict")
  },
  "yardstick `huber_loss_pseudo`" = function() {
    with_loss(
      small("lm")(),
      yardstick::huber_loss_pseudo,
      yardstick::huber_loss_pseudo_vec,
      engine = "predict"
    )
  },
  "written in R" = function() {
    with_loss(
      small("lm")(),
      squared_error,
      function(y, p) mean(squared_error(y, p)),
      engine = "predict"
    )
  }
)

against_peers <- function(make) {
  case <- make()
  compare(replace(case, "peers", list(case$peers %||% c("hstats", "DALEX"))))$cells
}

report("Adapters, in ms", models, against_peers)
report("Losses through predict(), in ms", losses, against_peers)
