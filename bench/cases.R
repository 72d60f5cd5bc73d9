# Data and models. A case is a model, its test `X` and `y`, and what a peer needs to score it.

squared_error <- function(y, p) (y - p)^2
log_error <- function(y, p) -base::log(pmax(y * p + (1 - y) * (1 - p), 1e-15))

# `...` overrides fields; `arguments` are further ones for pfi.
new_case <- function(model, test, predict, ..., row_loss = squared_error) {
  case <- list(
    model = model,
    X = test$X,
    y = test$y,
    predict = predict,
    row_loss = row_loss,
    loss = function(y, p) mean(row_loss(y, p))
  )
  replace(case, ...names(), list(...))
}

run_pfi <- function(case, ...) {
  arguments <- c(
    list(case$model, case$X, case$labels %||% case$y, features_groups = case$groups, ...),
    case$arguments
  )
  function() suppressMessages(do.call(case$method %||% pfi::pfi_importance, arguments))
}

# Friedman's first problem. `as` picks the container.
friedman <- function(rows, columns = 20, as = as.data.frame) {
  X <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  y <- 10 *
    sin(pi * X[, 1] * X[, 2]) +
    20 * (X[, 3] - 0.5)^2 +
    10 * X[, 4] +
    5 * X[, 5] +
    rnorm(rows)
  list(X = as(X), y = y)
}

as_binary <- function(data) replace(data, "y", list(as.double(data$y > 14.4)))
as_classes <- function(data, count) {
  replace(data, "y", list(findInterval(data$y, qnorm(seq_len(count - 1) / count, 14.4, 5))))
}
joined <- function(data) data.frame(data$X, y = data$y)

real_data <- function(name) {
  data <- na.omit(as.data.frame(getExportedValue("modeldata", name)))
  outcome <- c(ames = "Sale_Price", credit_data = "Status", attrition = "Attrition")[[name]]
  y <- if (name == "ames") log10(data[[outcome]]) else as.integer(data[[outcome]]) - 1
  list(X = droplevels(data[names(data) != outcome]), y = y)
}

by_predict <- function(...) function(model, X) as.vector(predict(model, X, ...))

# Each takes training data and test data, and makes a case.
fitters <- list(
  xgboost = function(train, test, ..., rounds = 300) {
    parameters <- list(max_depth = 6, eta = 0.05, nthread = 2, ...)
    model <- xgboost::xgb.train(
      parameters,
      xgboost::xgb.DMatrix(data.matrix(train$X), label = train$y),
      rounds
    )
    new_case(
      model,
      list(X = data.matrix(test$X), y = test$y),
      function(model, X) predict(model, X),
      python = "xgboost"
    )
  },
  lightgbm = function(train, test, rounds = 300) {
    parameters <- list(
      objective = "regression",
      learning_rate = 0.05,
      num_threads = 2,
      verbose = -1
    )
    model <- lightgbm::lgb.train(
      parameters,
      lightgbm::lgb.Dataset(as.matrix(train$X), label = train$y),
      rounds
    )
    new_case(model, list(X = as.matrix(test$X), y = test$y), by_predict(), python = "lightgbm")
  },
  gbm = function(train, test, rounds = 300) {
    model <- gbm::gbm(y ~ ., "gaussian", joined(train), n.trees = rounds, interaction.depth = 6)
    new_case(model, test, by_predict(n.trees = rounds), python = "gbm")
  },
  ranger = function(train, test, rounds = 200) {
    model <- ranger::ranger(x = train$X, y = train$y, num.trees = rounds, num.threads = 2)
    new_case(
      model,
      test,
      function(model, X) predict(model, X, verbose = FALSE)$predictions,
      python = "forest"
    )
  },
  randomForest = function(train, test, rounds = 200) {
    new_case(randomForest::randomForest(train$X, train$y, ntree = rounds), test, by_predict())
  },
  lm = function(train, test) new_case(lm(y ~ ., joined(train)), test, by_predict(), python = "lm"),
  glm = function(train, test) {
    binary <- if (all(train$y %in% 0:1)) identity else as_binary
    new_case(
      glm(y ~ ., binomial, joined(binary(train))),
      binary(test),
      by_predict(type = "response"),
      row_loss = log_error
    )
  },
  glmnet = function(train, test) {
    model <- glmnet::cv.glmnet(as.matrix(train$X), train$y)
    new_case(model, list(X = as.matrix(test$X), y = test$y), by_predict(), python = "lasso")
  },
  interactions = function(train, test) new_case(lm(y ~ .^2, joined(train)), test, by_predict()),
  gam = function(train, test) {
    terms <- c("te(x1, x2)", "s(x3)", "s(x4)", colnames(train$X)[-(1:4)])
    new_case(mgcv::gam(reformulate(terms, "y"), data = joined(train)), test, by_predict())
  },
  multinom = function(train, test, classes = 3) {
    labelled <- transform(joined(as_classes(train, classes)), y = factor(y))
    model <- nnet::multinom(y ~ ., labelled, trace = FALSE, MaxNWts = 1e4)
    class_case(model, as_classes(test, classes), function(model, X) predict(model, X, "probs"))
  },
  coxph = function(train, test) {
    survival <- function(y) survival::Surv(exp(y / 5), seq_along(y) %% 4 > 0)
    model <- survival::coxph(y ~ ., data.frame(train$X, y = survival(train$y)))
    case <- new_case(model, test, by_predict(), labels = survival(test$y))
    with_loss(case, "c_index", function(y, p) {
      survival::concordancefit(case$labels, p, std.err = FALSE)$concordance
    })
  },
  nnet = function(train, test) {
    model <- nnet::nnet(
      y ~ .,
      joined(train),
      size = 10,
      linout = TRUE,
      trace = FALSE,
      MaxNWts = 1e4
    )
    new_case(model, test, by_predict())
  },
  earth = function(train, test) {
    new_case(earth::earth(y ~ ., joined(train), degree = 2), test, by_predict())
  },
  svm = function(train, test, rows = 2500) {
    model <- e1071::svm(y ~ ., utils::head(joined(train), rows))
    new_case(model, test, by_predict())
  },
  ksvm = function(train, test, rows = 2500) {
    model <- kernlab::ksvm(y ~ ., utils::head(joined(train), rows))
    new_case(model, test, function(model, X) as.vector(kernlab::predict(model, X)))
  },
  workflow = function(train, test, steps = usual_steps, spec = boosted_spec()) {
    recipe <- steps(recipes::recipe(y ~ ., joined(train)))
    model <- generics::fit(workflows::workflow(recipe, spec), joined(train))
    new_case(model, test, function(model, X) predict(model, X)$.pred)
  }
)

usual_steps <- function(recipe) {
  recipe |>
    recipes::step_dummy(recipes::all_nominal_predictors()) |>
    recipes::step_zv(recipes::all_predictors()) |>
    recipes::step_normalize(recipes::all_predictors())
}

boosted_spec <- function() {
  parsnip::boost_tree("regression", trees = 300, learn_rate = 0.05) |>
    parsnip::set_engine("xgboost", nthread = 2)
}

# `predict` gives a column of probabilities for each class.
class_case <- function(model, test, predict) {
  own_share <- function(y, p) mean(-base::log(pmax(p[cbind(seq_along(y), y + 1)], 1e-15)))
  new_case(model, test, predict, loss = own_share, peers = "hstats", row_loss = "mlogloss")
}

# A loss without per-row values is beyond hstats, which stacks its permutations.
with_loss <- function(case, name, loss, ...) {
  arguments <- list(loss = name, ...)
  replace(case, c("arguments", "loss", "peers"), list(arguments, loss, c("DALEX", "vip")))
}

# Functions that make a case: trained on 5,000 rows of Friedman's problem, or on a real data set
# of which 1,000 rows are then scored.
on_friedman <- function(name, rows = 2000, columns = 20, ...) {
  function() fitters[[name]](friedman(5000, columns), friedman(rows, columns), ...)
}

on_real <- function(name, data, ...) {
  function() {
    all <- real_data(data)
    rows <- sample(length(all$y), 1000)
    suppressWarnings(fitters[[name]](all, list(X = all$X[rows, ], y = all$y[rows]), ...))
  }
}
