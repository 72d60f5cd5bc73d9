# The baseline is caret's own summary of its predictions.
needs("caret", "recipes", "gbm", "glmnet", "kernlab", "randomForest", "ranger")
withr::local_seed(1)
suppressMessages(withr::local_package("caret"))

train <- transform(mixed_data(200), size = exp(y / 3), bit = factor(as.integer(two == "yes")))
test <- transform(mixed_data(seed = 2), size = exp(y / 3), bit = factor(as.integer(two == "yes")))

once <- function(..., control = list()) {
  caret::train(..., trControl = do.call(caret::trainControl, c("none", control)))
}
baseline <- function(model, ...) {
  expect_no_warning(result <- pfi_importance(model, test, ..., n_permutations = 1))
  unname(baseline_loss(result))
}
own_score <- function(model, truth) caret::postResample(predict(model, test), truth)[[1]]
own_log_loss <- function(model, truth) {
  shares <- data.frame(predict(model, test, type = "prob"), obs = truth, check.names = FALSE)
  caret::mnLogLoss(shares, levels(truth))[[1]]
}
boosting <- data.frame(n.trees = 30, interaction.depth = 2, shrinkage = 0.1, n.minobsinnode = 5)

test_that("the outcome is scored as the formula or the recipe left it", {
  recipe <- recipes::recipe(size ~ a + b + k, train) |> recipes::update_role(k, new_role = "id")
  models <- list(
    once(log(size) ~ a + b, train, method = "lm"),
    once(recipes::step_log(recipe, size, skip = TRUE), train, method = "lm"),
    once(recipes::step_log(recipe, size), train, method = "lm")
  )
  for (model in models) {
    expect_equal(baseline(model, loss = "rmse"), own_score(model, log(test$size)))
    expect_error(pfi_importance(model, test, "size"), class = "pfi_error_scale")
    expect_native(model, test)
  }
  model <- once(recipes::step_mutate(recipe, size = size / k, b = b * k), train, method = "lm")
  expect_equal(baseline(model, loss = "rmse"), own_score(model, test$size / test$k))
})

test_that("bounds and decision rules are kept", {
  for (bounds in list(c(4, NA), c(TRUE, TRUE))) {
    model <- once(
      y ~ a,
      train[train$a < 0.5, ],
      method = "lm",
      control = list(predictionBounds = bounds)
    )
    expect_equal(baseline(model, loss = "rmse"), own_score(model, test$y))
    expect_error(pfi_importance(model, test, engine = "native"), "rule of its own")
  }
  custom <- caret::getModelInfo("glm", regex = FALSE)[[1]]
  custom$predict <- function(...) ifelse(custom$prob(...)[, "yes"] > 0.9, "yes", "no")
  shares <- list(classProbs = TRUE)
  models <- list(
    once(two ~ a + b, train, method = custom),
    once(two ~ a + b, train, method = "svmLinear", control = shares),
    once(
      train[1:2],
      train$two,
      "rf",
      ntree = 11,
      cutoff = c(0.85, 0.15),
      tuneGrid = data.frame(mtry = 1)
    )
  )
  for (model in models) {
    own <- c(own_score(model, test$two), own_log_loss(model, test$two))
    expect_equal(baseline(model, "two", loss = "accuracy"), own[1])
    expect_equal(baseline(model, "two", loss = c("accuracy", "log_loss")), own, tolerance = 0.05)
  }
})

test_that("gbm predicts the first class, even if that is called 0", {
  model <- once(bit ~ a + b, train, method = "gbm", tuneGrid = boosting, verbose = FALSE)
  expect_equal(baseline(model), own_log_loss(model, test$bit))
  expect_equal(
    baseline(model, loss = "auc", method = "decision_function"),
    baseline(model, loss = "auc")
  )
  expect_native(model, test)
})

test_that("an engine's quantile is scored as one", {
  model <- once(
    y ~ a + b,
    train,
    method = "gbm",
    tuneGrid = boosting,
    verbose = FALSE,
    distribution = list(name = "quantile", alpha = 0.8)
  )
  errors <- test$y - predict(model, test)
  expect_equal(baseline(model), mean(pmax(0.8 * errors, -0.2 * errors)))
})

test_that("an offset that reached the engine is asked for", {
  for (method in c("lm", "glm")) {
    model <- do.call(once, list(train[c("a", "k")], train$y, method, offset = train$b))
    own <- drop(cbind(1, test$a, test$k) %*% coef(model$finalModel)) + test$b
    expect_error(pfi_importance(model, test, "y"), class = "pfi_error_offset")
    expect_equal(baseline(model, "y", offset = "b"), plain_mse(test$y, own))
  }
  # caret drops this one before training.
  model <- once(y ~ a + k + offset(b), train, method = "glm")
  expect_equal(baseline(model, loss = "rmse"), own_score(model, test$y))
})

test_that("options go to the model inside", {
  at <- function(lambda) {
    once(two ~ a + b, train, method = "glmnet", tuneGrid = data.frame(alpha = 1, lambda))
  }
  expect_equal(baseline(model_options(at(0.01), s = 0.2)), own_log_loss(at(0.2), test$two))
  model <- once(y ~ a + b, train, method = "knn", tuneGrid = data.frame(k = 5))
  expect_error(pfi_importance(model_options(model, k = 3), test), class = "pfi_error_argument")
})
