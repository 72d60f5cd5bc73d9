# The baseline is what yardstick makes of the library's own predictions.
needs("parsnip", "workflows", "recipes", "tailor", "yardstick", "xgboost", "glmnet", "ranger")
withr::local_seed(1)

with_extras <- function(data) {
  data$size <- exp(data$y / 3)
  data$bit <- factor(as.integer(data$two == "yes"))
  data$exposure <- seq(0.1, 4, length.out = nrow(data))
  data$claims <- rpois(nrow(data), data$exposure * exp(data$a))
  data
}
train <- with_extras(mixed_data(200))
test <- with_extras(mixed_data(seed = 2))

untrained <- function(preprocessor, spec = parsnip::linear_reg(), post = NULL, formula = NULL) {
  workflows::add_model(workflows::workflow(preprocessor, NULL, post), spec, formula = formula)
}
flow <- function(...) fit(untrained(...), train)
variables <- workflows::workflow_variables
engine <- parsnip::set_engine

score <- function(model, ..., X = test) {
  expect_no_warning(result <- pfi_importance(model, X, ..., n_permutations = 1, random_state = 1))
  result
}
baseline <- function(...) unname(baseline_loss(score(...)))
own_rmse <- function(model, truth, ...) yardstick::rmse_vec(truth, predict(model, test, ...)$.pred)
own_accuracy <- function(model, truth) yardstick::accuracy_vec(truth, predict(model, test)[[1]])

test_that("a workflow's outcome is scored as each of its stages left it", {
  recipe <- recipes::recipe(size ~ a + b, train)
  logged <- recipes::step_log(recipe, size, skip = TRUE)
  cases <- list(
    list(flow(log(size) ~ a + b), log(test$size)),
    list(flow(scale(y) ~ a + b), (test$y - mean(train$y)) / sd(train$y)),
    list(flow(variables(size, c(a, b)), formula = log(size) ~ a + b), log(test$size)),
    list(flow(variables(c(size, y), a), formula = y ~ a), test$y),
    list(flow(logged, formula = I(size * b) ~ a + b), log(test$size) * test$b),
    list(flow(recipes::step_mutate(recipe, size = size / b, skip = TRUE)), test$size / test$b),
    list(
      flow(recipes::step_mutate(recipe, dplyr::across(dplyr::any_of("size"), log))),
      log(test$size)
    ),
    list(flow(recipes::step_filter(logged, a > -1)), log(test$size)),
    list(fit(parsnip::rand_forest("regression", trees = 9), log(size) ~ a, train), log(test$size))
  )
  for (case in cases) {
    expect_equal(baseline(case[[1]], loss = "rmse"), own_rmse(case[[1]], case[[2]]))
  }
  for (case in cases[c(1, 3, 7)]) {
    expect_error(pfi_importance(case[[1]], test, test$size), class = "pfi_error_scale")
  }
})

test_that("a recipe may turn the outcome into other classes", {
  recipe <- recipes::recipe(three ~ a + b, train) |>
    recipes::step_mutate(three = factor(three == "b", labels = c("low", "top")), skip = TRUE)
  model <- flow(recipe, parsnip::logistic_reg())
  truth <- factor(test$three == "b", labels = c("low", "top"))
  expect_equal(baseline(model, loss = "accuracy"), own_accuracy(model, truth))
})

test_that("several outcomes are scored one by one", {
  recipe <- recipes::step_log(recipes::recipe(size + y ~ a + b, train), size, skip = TRUE)
  for (case in list(list(flow(size + y ~ a + b), test$size), list(flow(recipe), log(test$size)))) {
    own <- Map(yardstick::rmse_vec, list(case[[2]], test$y), predict(case[[1]], test))
    expect_equal(baseline(case[[1]], loss = "rmse"), unlist(own))
  }
})

test_that("classes follow the model's own rule, whatever else is asked for", {
  needs("kernlab", "randomForest")
  cut_at <- function(level) tailor::adjust_probability_threshold(tailor::tailor(), level)
  forest <- parsnip::rand_forest("classification", trees = 11)
  booster <- parsnip::boost_tree("classification", trees = 5)
  models <- list(
    flow(two ~ a + b, parsnip::logistic_reg(), cut_at(0.9)),
    flow(bit ~ a + b, booster, cut_at(0.8)),
    flow(two ~ a + b, engine(forest, "randomForest"), cut_at(0.2)),
    fit(engine(forest, "randomForest", cutoff = c(0.85, 0.15)), two ~ a + b, train),
    flow(two ~ a + b, parsnip::svm_rbf("classification", rbf_sigma = 0.5))
  )
  for (position in seq_along(models)) {
    model <- models[[position]]
    truth <- if (position == 2) test$bit else test$two
    shares <- predict(model, test, type = "prob")[[1]]
    both <- score(model, loss = c("accuracy", "auc"))
    own <- c(own_accuracy(model, truth), yardstick::roc_auc_vec(truth, shares))
    expect_equal(unname(baseline_loss(both)), own)
    expect_equal(
      both$importance[both$loss == "accuracy"],
      score(model, loss = "accuracy")$importance
    )
  }
  expect_native(models[[1]], test, loss = "accuracy")
})

test_that("an engine that was fitted without probabilities is scored on its classes", {
  spec <- engine(parsnip::rand_forest("classification", trees = 11), "ranger", probability = FALSE)
  model <- fit(spec, two ~ a + b, train)
  expect_equal(baseline(model), 1 - own_accuracy(model, test$two))
  expect_error(pfi_importance(model, test, loss = "log_loss"), "probability = TRUE")
})

test_that("a postprocessor's range is not bypassed", {
  model <- flow(
    y ~ a + b,
    post = tailor::adjust_predictions_custom(tailor::tailor(), .pred = pmin(.pred, 7))
  )
  expect_equal(baseline(model, loss = "rmse"), own_rmse(model, test$y))
  expect_error(
    pfi_importance(model, test, method = "decision_function"),
    class = "pfi_error_method"
  )
})

test_that("xgboost's event may be either class, even if they are called 0 and 1", {
  for (level in c("first", "second")) {
    spec <- engine(
      parsnip::boost_tree("classification", trees = 5),
      "xgboost",
      event_level = !!level
    )
    model <- fit(spec, bit ~ a + b, train)
    shares <- predict(model, test, type = "prob")$.pred_0
    expect_equal(baseline(model), yardstick::mn_log_loss_vec(test$bit, shares), tolerance = 1e-6)
    expect_equal(
      baseline(model, loss = "auc", method = "decision_function"),
      yardstick::roc_auc_vec(test$bit, shares)
    )
    expect_native(model, test, tolerance = 1e-5)
  }
})

test_that("quantiles are scored as quantiles", {
  pinball <- function(error, level) mean(pmax(level * error, (level - 1) * error))
  spec <- engine(parsnip::rand_forest("regression", trees = 20), "ranger", quantreg = TRUE)
  model <- flow(y ~ a + b, spec)
  own <- predict(workflows::extract_fit_engine(model), test, type = "quantiles", quantiles = 0.9)
  expect_equal(baseline(model, loss = pinball_loss(0.9)), pinball(test$y - own$predictions, 0.9))

  spec <- parsnip::boost_tree("regression", trees = 20) |>
    engine("xgboost", objective = "reg:quantileerror", quantile_alpha = 0.8)
  model <- fit(spec, y ~ a + b, train)
  expect_equal(baseline(model), pinball(test$y - predict(model, test)$.pred, 0.8))

  needs("quantreg")
  spec <- parsnip::linear_reg(engine = "quantreg") |>
    parsnip::set_mode("quantile regression", quantile_levels = c(0.21, 0.89))
  for (model in list(fit(spec, log(size) ~ a + b, train), flow(log(size) ~ a + b, spec))) {
    errors <- log(test$size) - as.matrix(predict(model, test)[[1]])
    result <- score(model)
    expect_setequal(result$feature, c("a", "b"))
    expect_equal(
      unname(baseline_loss(result)),
      c(pinball(errors[, 1], 0.21), pinball(errors[, 2], 0.89))
    )
  }
})

test_that("an offset is applied, and is not a feature", {
  needs("rpart")
  formula <- claims ~ a + b + offset(log(exposure))
  counts <- engine(parsnip::linear_reg(), "glm", family = quasipoisson())
  columns <- variables(claims, c(a, b, exposure))
  for (model in list(fit(counts, formula, train), flow(columns, counts, formula = formula))) {
    result <- score(model, loss = "rmse")
    expect_identical(result$feature, c("a", "b"))
    expect_equal(unname(baseline_loss(result)), own_rmse(model, test$claims))
  }
  # rpart uses the offset in training only.
  formula <- y ~ a + offset(b)
  tree <- parsnip::decision_tree("regression")
  for (model in list(fit(tree, formula, train), flow(y ~ a + b, tree, formula = formula))) {
    expect_equal(baseline(model, loss = "rmse"), own_rmse(model, test$y - test$b))
    expect_native(model, test)
  }
  # parsnip drops it before xgboost is trained.
  model <- flow(y ~ a + b, parsnip::boost_tree("regression", trees = 9), formula = formula)
  result <- score(model, loss = "rmse")
  expect_identical(result$feature, "a")
  expect_equal(unname(baseline_loss(result)), own_rmse(model, test$y))

  spec <- engine(parsnip::linear_reg(penalty = 0.1), "glmnet", offset = !!train$b)
  model <- flow(y ~ a + k, spec)
  path <- workflows::extract_fit_engine(model)
  own <- predict(path, as.matrix(test[c("a", "k")]), s = 0.1, newoffset = test$b)
  expect_error(pfi_importance(model, test), class = "pfi_error_offset")
  expect_equal(baseline(model, loss = "rmse", offset = "b"), yardstick::rmse_vec(test$y, own[, 1]))
})

test_that("a penalty can be chosen around a fit or a workflow", {
  spec <- parsnip::linear_reg(penalty = 0.01, engine = "glmnet")
  for (model in list(fit(spec, y ~ a + b, train), flow(y ~ a + b, spec))) {
    own <- own_rmse(model, test$y, penalty = 0.8)
    expect_equal(baseline(model_options(model, penalty = 0.8), loss = "rmse"), own)
    expect_native(model_options(model, s = 0.8), test)
  }
})

test_that("an untrained workflow finds its outcome, and learns from features only", {
  data <- train[c("a", "b", "y", "exposure")]
  cv <- function(learner, ...) {
    importance_cv(PFI(learner, n_permutations = 1, random_state = 1), ..., cv = 2)$importance
  }
  weighted <- function(X, y, weights) lm(y ~ ., data.frame(X, y), weights = weights)
  expected <- cv(weighted, data, "y", weights = "exposure")
  everything <- untrained(variables(tidyselect::all_of("y"), tidyselect::everything()))
  expect_equal(cv(untrained(y ~ .), data, weights = "exposure"), expected)
  expect_equal(cv(everything, data, weights = "exposure"), expected)
  apart <- untrained(variables("y", c(a, b)))
  expect_equal(cv(apart, data[-3], data$y, weights = "exposure"), expected)

  logged <- untrained(log(size) ~ a + b)
  expect_equal(cv(logged, train), cv(linear_learner, data[1:2], log(train$size)))
  expect_error(fit(PFI(logged), data, train$size), class = "pfi_error_scale")
})

test_that("LOCO takes a feature out of every kind of workflow", {
  data <- train[c("a", "b", "size")]
  loco <- function(learner, ...) loco_importance(learner, data, ..., random_state = 1)$importance
  expected <- loco_importance(
    linear_learner,
    data[1:2],
    log(data$size),
    random_state = 1
  )$importance
  recipe <- recipes::recipe(size ~ ., data)
  learners <- list(
    untrained(log(size) ~ .),
    untrained(recipes::step_log(recipe, size, skip = TRUE)),
    untrained(recipe, formula = log(size) ~ a + b),
    untrained(variables(size, tidyselect::everything()), formula = log(size) ~ .)
  )
  for (learner in learners) {
    expect_equal(loco(learner), expected)
  }
  ratios <- list(
    untrained(recipe, formula = I(size / b) ~ a + b),
    untrained(recipes::step_mutate(recipe, size = size / b, skip = TRUE))
  )
  for (learner in ratios) {
    expect_error(loco(learner), "outcome or offset", class = "pfi_error_learner")
  }
})
