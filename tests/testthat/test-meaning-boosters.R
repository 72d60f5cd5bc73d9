d <- outcome_data()
n <- nrow(d)
x <- as.matrix(d[c("a", "b")])
shift <- log(d$exposure)
codes <- as.integer(d$three) - 1

fit_gbm <- function(formula, distribution, ...) {
  # gbm warns against its own multinomial model.
  suppressWarnings(gbm::gbm(formula, distribution, d, n.trees = 20, bag.fraction = 1, ...))
}

# gbm's Poisson deviance leaves out the part that depends on the outcome alone.
gbm_poisson <- function(y, prediction) -2 * (y * log(prediction) - prediction)

test_that("gbm's distributions are scored by their training error", {
  needs("gbm")
  check <- function(model, ..., per = 1) {
    expect_own_score(model$train.error[20] / per, model, d, ...)
  }
  check(fit_gbm(log(y) ~ a + b, "gaussian"), engines = both_engines)
  check(fit_gbm(y ~ a + offset(b), "gaussian"), engines = both_engines)
  check(fit_gbm(y ~ a + b, "laplace"), loss = "mae")
  check(fit_gbm(y ~ a + b, "tdist"), loss = function(y, prediction) log(4 + (y - prediction)^2))
  check(fit_gbm(y ~ a + b, list(name = "quantile", alpha = 0.9)), engines = both_engines)
  check(fit_gbm(event ~ a + offset(b), "bernoulli"), per = 2, engines = both_engines)
  check(fit_gbm(event ~ a + b, "bernoulli"), y = d$two, per = 2)
  check(fit_gbm(count ~ a + b + offset(log(exposure)), "poisson"), loss = gbm_poisson)
  exponential <- function(y, prediction) (1 / prediction[, 2] - 1)^(y - 0.5)
  check(fit_gbm(event ~ a + b, "adaboost"), loss = exponential, method = "predict_proba")

  # This one records its error before it adds each tree.
  several <- fit_gbm(three ~ a + b, "multinomial")
  earlier <- model_options(several, n_trees = 19)
  expect_own_score(several$train.error[20], earlier, d, rotate_levels(d$three))
  hinged <- fit_gbm(event ~ a + b, "huberized")
  expect_own_score(mean((hinged$fit > 0) != d$event), hinged, d, d$two, engines = both_engines)
  pairs <- fit_gbm(event ~ a + b, list(name = "pairwise", group = "site", metric = "conc"))
  expect_error(run_briefly(pairs, d), class = "pfi_error_loss")
  expect_own_score(gbm::gbm.roc.area(d$event, pairs$fit), pairs, d, loss = "auc")
})

test_that("gbm uses its best iteration, or the one asked for under either name", {
  needs("gbm")
  model <- fit_gbm(y ~ a + b, "gaussian", train.fraction = 0.5, shrinkage = 1)
  test <- d[-seq_len(n / 2), ]
  expect_lt(which.min(model$valid.error), 20)
  expect_own_score(min(model$valid.error), model, test)
  expect_own_score(model$valid.error[2], model_options(model, n_trees = 2), test)
  expect_own_score(model$valid.error[2], model_options(model, n.trees = 2), test)
})

test_that("gbm.fit is never scored without the offset that it shows", {
  needs("gbm")
  for (keep in c(TRUE, FALSE)) {
    model <- gbm::gbm.fit(
      x,
      d$count,
      shift,
      distribution = "poisson",
      n.trees = 20,
      shrinkage = 0.2,
      bag.fraction = 1,
      keep.data = keep,
      verbose = FALSE
    )
    if (keep) {
      expect_error(run_briefly(model, x, d$count), class = "pfi_error_offset")
    }
    expect_own_score(model$train.error[20], model, x, d$count, loss = gbm_poisson, offset = shift)
  }
})

# A booster, and the last value in its log of `metric` on the training rows.
fit_lightgbm <- function(y, objective, metric, ..., offset = NULL, group = NULL) {
  data <- lightgbm::lgb.Dataset(x, label = y, init_score = offset, group = group)
  settings <- list(objective = objective, metric = metric, num_threads = 1, verbose = -1, ...)
  model <- lightgbm::lgb.train(settings, data, 10, list(own = data), verbose = -1)
  list(model = model, score = utils::tail(unlist(model$record_evals$own[[1]]$eval), 1))
}

check_lightgbm <- function(y, ..., loss = NULL, offset = NULL, engines = both_engines) {
  fit <- fit_lightgbm(y, ..., offset = offset)
  if (!is.null(offset)) {
    expect_error(run_briefly(fit$model, x, y), class = "pfi_error_offset")
  }
  expect_own_score(
    fit$score,
    fit$model,
    x,
    y,
    loss = loss,
    offset = offset,
    engines = engines,
    tolerance = 1e-6
  )
}

test_that("lightgbm's objectives are scored as in its log", {
  needs("lightgbm")
  for (objective in c("regression", "regression_l1", "huber", "fair", "mape", "gamma", "tweedie")) {
    check_lightgbm(d$y, objective, "l2")
  }
  check_lightgbm(d$y, "regression", "l2", reg_sqrt = TRUE)
  check_lightgbm(d$y, "quantile", "quantile", alpha = 0.8)
  check_lightgbm(d$y, "quantile", "quantile")
  check_lightgbm(d$event, "binary", "binary_logloss", sigmoid = 2)
  check_lightgbm(d$event, "binary", "binary_error", scale_pos_weight = 2, loss = "error_rate")
  check_lightgbm(d$event, "cross_entropy", "cross_entropy", loss = "log_loss")
  check_lightgbm(codes, "multiclass", "multi_logloss", num_class = 3)
  check_lightgbm(codes, "multiclassova", "multi_logloss", num_class = 3)
  ranker <- fit_lightgbm(d$event, "lambdarank", "auc", group = rep(20, n / 20))
  expect_own_score(ranker$score, ranker$model, x, d$event, loss = "auc")
})

test_that("lightgbm's intensity is turned into the probability that it stands for", {
  needs("lightgbm")
  for (offset in list(NULL, shift / 4)) {
    check_lightgbm(
      d$event,
      "cross_entropy_lambda",
      "cross_entropy_lambda",
      loss = "log_loss",
      offset = offset
    )
  }
})

test_that("lightgbm's initial score is its offset", {
  needs("lightgbm")
  check_lightgbm(d$count, "poisson", "l2", offset = shift)
  check_lightgbm(d$y, "regression", "l2", offset = d$b + 3)
  check_lightgbm(d$event, "binary", "binary_logloss", sigmoid = 2, offset = d$b / 2)
  starts <- cbind(-d$b, 0, d$b)
  check_lightgbm(
    codes,
    "multiclass",
    "multi_logloss",
    num_class = 3,
    offset = starts,
    engines = c("auto", "predict")
  )

  simple <- lightgbm::lightgbm(
    x,
    d$count,
    objective = "poisson",
    init_score = shift,
    nrounds = 2,
    verbose = -1,
    num_threads = 1
  )
  expect_error(run_briefly(simple, x, d$count), class = "pfi_error_offset")
  expect_error(
    run_briefly(unserialize(serialize(simple, NULL)), x, d$count),
    class = "pfi_error_offset"
  )
  later <- lightgbm::lgb.Dataset(x, label = d$count, params = list(verbose = -1))
  lightgbm::set_field(later$construct(), "init_score", shift)
  model <- lightgbm::lgb.train(list(objective = "poisson", num_threads = 1), later, 2, verbose = -1)
  expect_error(run_briefly(model, x, d$count), class = "pfi_error_offset")
})

test_that("lightgbm() keeps the labels of its classes, and takes options", {
  needs("lightgbm")
  for (y in list(d$two, d$three)) {
    model <- lightgbm::lightgbm(x, y, nrounds = 10, verbose = -1, num_threads = 1)
    expect_own_score(model$eval_train()[[1]]$value, model, x, rotate_levels(y))
  }
  model <- fit_lightgbm(d$y, "regression", "l2")$model
  early <- model$record_evals$own$l2$eval[[3]]
  expect_own_score(early, model_options(model, num_iteration = 3), x, d$y, tolerance = 1e-6)
})

check_xgboost <- function(
  y,
  objective,
  metric,
  ...,
  loss = NULL,
  offset = NULL,
  engines = both_engines
) {
  data <- xgboost::xgb.DMatrix(x, label = y, base_margin = offset, nthread = 1)
  settings <- list(objective = objective, eval_metric = metric, max_depth = 3, nthread = 1, ...)
  model <- xgboost::xgb.train(settings, data, 8, list(own = data), verbose = 0)
  own <- attr(model, "evaluation_log")[[2]][8]
  for (engine in engines) {
    expect_no_warning(
      result <- run_briefly(model, x, y, loss = loss, offset = offset, engine = engine)
    )
    expect_equal(mean(baseline_loss(result)), own, tolerance = 1e-5, label = objective)
  }
}

test_that("xgboost's objectives are scored as in its log", {
  needs("xgboost")
  for (objective in c("squarederror", "squaredlogerror", "absoluteerror", "gamma", "tweedie")) {
    check_xgboost(d$y, paste0("reg:", objective), "rmse", loss = "rmse")
  }
  check_xgboost(d$y, "reg:quantileerror", "quantile", quantile_alpha = 0.9)
  # The log has the mean over the quantiles.
  check_xgboost(d$y, "reg:quantileerror", "quantile", quantile_alpha = c(0.1, 0.5, 0.8))
  check_xgboost(cbind(d$y, d$count), "reg:squarederror", "mae", loss = "mae")
  check_xgboost(d$event, "binary:logistic", "logloss")
  check_xgboost(d$event, "reg:logistic", "logloss", loss = "log_loss")
  check_xgboost(d$event, "binary:logitraw", "auc", loss = "auc")
  check_xgboost(d$event, "binary:hinge", "error")
  check_xgboost(d$event, "rank:pairwise", "auc", loss = "auc")
  check_xgboost(codes, "multi:softprob", "mlogloss", num_class = 3)
  check_xgboost(codes, "multi:softmax", "merror", num_class = 3, loss = "error_rate")
})

test_that("xgboost's base margin is its offset", {
  needs("xgboost")
  check_xgboost(d$count, "count:poisson", "rmse", loss = "rmse", offset = shift)
  check_xgboost(d$event, "binary:logistic", "logloss", offset = d$b)
  starts <- cbind(-d$b, 0, d$b)
  check_xgboost(
    codes,
    "multi:softprob",
    "mlogloss",
    num_class = 3,
    offset = starts,
    engines = c("auto", "predict")
  )
  model <- xgboost::xgboost(x, d$count, "count:poisson", 2, base_margin = shift, nthreads = 1)
  expect_error(run_briefly(model, x, d$count), class = "pfi_error_offset")
})

test_that("xgboost() keeps the labels of its classes", {
  needs("xgboost")
  for (y in list(d$two, d$three, d$event == 1)) {
    capture.output(
      model <- xgboost::xgboost(x, y, nrounds = 5, monitor_training = TRUE, nthreads = 1)
    )
    own <- attr(model, "evaluation_log")[[2]][5]
    expect_own_score(own, model, x, if (is.factor(y)) rotate_levels(y) else y, tolerance = 1e-5)
  }
})
