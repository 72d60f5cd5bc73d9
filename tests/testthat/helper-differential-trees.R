# More entries of `differential_models`. This file is read after helper-differential-models.R.

fit_catboost <- function(train, task) {
  prepare <- pick(identity, identity, as_dense)
  objective <- switch(
    task,
    numbers = pick("RMSE", "MAE"),
    positive = "Tweedie:variance_power=1.5",
    counts = "Poisson",
    two = "Logloss",
    many = "MultiClass"
  )
  model <- catboost::catboost.train(
    catboost::catboost.load_pool(prepare(train$X), as_label(train$y)),
    params = list(
      loss_function = objective,
      iterations = pick(2, 20),
      depth = pick(1, 3, 6),
      grow_policy = pick("SymmetricTree", "SymmetricTree", "Depthwise", "Lossguide"),
      nan_mode = pick("Min", "Max"),
      one_hot_max_size = pick(2, 9, 9),
      thread_count = 1,
      logging_level = "Silent",
      allow_writing_files = FALSE
    )
  )
  own <- function(type) {
    function(X) predict(model, catboost::catboost.load_pool(X), prediction_type = type)
  }
  score <- own("RawFormulaVal")
  # The library's "Exponent" is a fast approximation.
  response <- switch(
    task,
    numbers = score,
    positive = ,
    counts = function(X) exp(score(X)),
    own("Probability")
  )
  plain_fit(model, task, response, score, prepare = prepare)
}

fit_grf <- function(train, task) {
  model <- (if (is_classes(task)) grf::probability_forest else grf::regression_forest)(
    as_dense(train$X),
    train$y,
    num.trees = pick(20, 40),
    sample.weights = if (runif(1) < 0.3) runif(nrow(train$X), 0.2, 3),
    min.node.size = pick(2, 5),
    honesty = runif(1) < 0.7,
    honesty.prune.leaves = runif(1) < 0.6,
    num.threads = 1
  )
  own <- function(X) predict(model, X, num.threads = 1)$predictions
  plain_fit(model, task, own, prepare = as_dense)
}

fit_partykit <- function(train, task) {
  # The library fails on logical columns.
  prepare <- function(X) {
    replace(X, TRUE, lapply(X, function(x) if (is.logical(x)) factor(x, c(FALSE, TRUE)) else x))
  }
  data <- cbind(prepare(train$X), y = train$y)
  # Otherwise some rows go down at random.
  control <- partykit::ctree_control(alpha = 0.9, minsplit = 8, minbucket = 3, majority = TRUE)
  model <- if (runif(1) < 0.7) {
    partykit::ctree(y ~ ., data, control = control)
  } else {
    partykit::cforest(y ~ ., data, control = control, ntree = 3)
  }
  type <- if (is_classes(task)) "prob" else "response"
  plain_fit(model, task, function(X) predict(model, X, type = type), prepare = prepare)
}

differential_models <- local({
  entry <- function(packages, tasks, fit, slow = FALSE) {
    tasks <- c("numbers", "two", "many", tasks)
    list(packages = packages, tasks = tasks, fit = fit, missing = TRUE, native = 0.5, slow = slow)
  }
  c(
    differential_models,
    list(
      catboost = entry("catboost", c("positive", "counts"), fit_catboost),
      grf = entry("grf", NULL, fit_grf, slow = TRUE),
      partykit = entry("partykit", NULL, fit_partykit, slow = TRUE)
    )
  )
})
