data <- mixed_data(60)[c("a", "b", "y")]
models <- list(small = lm(y ~ a, data), large = lm(y ~ a + b, data))

test_that("`data` gets past lapply(), and a list of models needs no loop", {
  expected <- lapply(models, function(model) pfi_importance(model, data, random_state = 1))
  expect_identical(lapply(models, pfi_importance, data = data, random_state = 1), expected)
  expect_identical(pfi_importance(models, data, random_state = 1), expected)
  methods <- lapply(models, PFI, random_state = 1)
  expect_identical(lapply(methods, importance, data = data), expected)
  method <- PFI(linear_learner, random_state = 1)
  expect_identical(importance_cv(method, data = data, y = "y"), importance_cv(method, data, "y"))
  expect_identical(fit_importance(method, data = data, y = "y"), fit_importance(method, data, "y"))
  expect_identical(fit(methods$small, data = data), fit(methods$small, data))
})

test_that("the models in a list share one seed, and an error names its model", {
  twins <- loco_importance(list(linear_learner, linear_learner), data, "y")
  expect_identical(twins[[1]], twins[[2]])
  expect_error(pfi_importance(models, data[-2]), "model \"large\"", class = "pfi_error_column")
})

test_that("with a function to predict, a list is still one model", {
  average <- function(estimator, X) rowMeans(sapply(estimator, predict, X))
  expect_s3_class(pfi_importance(models, data, "y", "mse", average), "pfi_result")
})

test_that("mistakes with the name of the data are explained", {
  expect_error(lapply(models, FUN = pfi_importance, X = data), "keep an `X` for themselves")
  expect_error(pfi_importance(models$small, data = data, "y"), "only one")
  expect_error(pfi_importance(data = data), "`estimator` is missing")
  expect_error(pfi_importance(models), "`X` is missing")
})
