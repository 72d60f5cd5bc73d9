cells <- withr::with_seed(2, {
  data <- data.frame(
    g = factor(sample(3, 600, TRUE)),
    s = runif(600) < 0.5,
    k = sample(4, 600, TRUE)
  )
  transform(data, y = factor(runif(600) < plogis(as.integer(g) - 2 + s + k / 9)))
})

test_that("predictions that are equal but for rounding are tied, on every engine", {
  needs("yardstick", "survival")
  model <- glm(y ~ ., binomial, cells)
  rounded <- function(X) round(predict(model, X, type = "response"), 10)
  references <- list(
    auc = function(y, p) -yardstick::roc_auc_vec(y, p, event_level = "second"),
    pr_auc = function(y, p) -yardstick::pr_auc_vec(y, 1 - p)
  )
  permutations <- some_permutations(600)
  for (loss in names(references)) {
    expected <- brute_force(
      rounded,
      cells,
      cells$y,
      references[[loss]],
      permutations,
      c("g", "s", "k")
    )
    for (engine in c("native", "predict")) {
      asked <- if (loss == "auc") loss else yardstick::pr_auc
      result <- pfi_importance(
        model,
        cells,
        loss = asked,
        permutations = permutations,
        engine = engine
      )
      expect_equal(result$importance, expected, tolerance = 1e-12)
    }
  }
  time <- survival::Surv(1:4, rep(1, 4))
  expect_identical(
    concordance_index(time, c(0.1 + 0.2, 0.3, 0.3, 0)),
    concordance_index(time, c(3, 3, 3, 0))
  )
})

test_that("tiny probabilities, and the rest beside an outlier, keep their order", {
  expect_identical(roc_auc_score(c(0, 1, 0, 1), c(1e-50, 1e-30, 1e-40, 0.9)), 1)
  expect_identical(roc_auc_score(rep(0:1, each = 10), c(1:19, 1e15)), 1)
})

test_that("the check sees a change in every column, however rare", {
  needs("Matrix")
  withr::local_seed(1)
  X <- Matrix::sparseMatrix(sample(2000, 600, TRUE), rep(1:300, 2), x = 1, dims = c(2000, 300))
  colnames(X) <- paste0("x", 1:300)
  slopes <- rep(1, 300)
  y <- as.vector(X %*% slopes)
  .S3method("pfi_adapter", "pfi_test_slopes", function(estimator, ...) {
    link <- function(estimator, X) as.vector(X %*% slopes)
    is_classifier <- !is.null(estimator$classes)
    new_pfi_adapter(
      if (!is_classifier) link,
      if (is_classifier) function(estimator, X) plogis(link(estimator, X) - 9),
      function(estimator, X) link(estimator, X) - 9 * is_classifier,
      classes = estimator$classes,
      inputs = adapter_matrix(colnames(X)),
      native = function(...) {
        native_additive(estimator$claimed, link = if (is_classifier) "logistic" else "identity")
      }
    )
  })
  engine <- function(claimed, X, classes = NULL, ...) {
    model <- structure(list(claimed = claimed, classes = classes), class = "pfi_test_slopes")
    glance(pfi_importance(
      model,
      X,
      if (is.null(classes)) y else y > 0,
      n_permutations = 1,
      ...
    ))$engine
  }
  for (data in list(X, as.matrix(X), as.data.frame(as.matrix(X)))) {
    expect_identical(engine(slopes, data), "native")
    expect_identical(engine(replace(slopes, 217, 0), data), "predict")
    expect_identical(
      engine(replace(slopes, 217, 1.01), data, features_groups = list(all = 1:300)),
      "predict"
    )
  }
  # No pair changes the class here, but the scores show the error.
  expect_identical(engine(slopes, X, c("0", "1"), loss = "accuracy"), "native")
  expect_identical(engine(replace(slopes, 5, 1.01), X, c("0", "1"), loss = "accuracy"), "predict")
})

test_that("a relaxed glmnet is imported as it predicts", {
  needs("glmnet")
  withr::local_seed(1)
  data <- mixed_data(200)
  X <- numeric_part(data)
  test <- mixed_data(200, seed = 2)
  for (outcome in c("y", "three")) {
    family <- if (outcome == "y") "gaussian" else "multinomial"
    model <- suppressWarnings(glmnet::cv.glmnet(
      X,
      data[[outcome]],
      family = family,
      relax = TRUE,
      nfolds = 3,
      nlambda = 12
    ))
    for (chosen in list(model, model_options(model, s = "lambda.min", gamma = 0.3))) {
      expect_native(chosen, numeric_part(test), test[[outcome]])
    }
  }
})

test_that("where a library's rounding is large against the spread, the result is the library's", {
  needs("xgboost")
  data <- mixed_data(200)
  test <- mixed_data(200, seed = 2)
  X <- numeric_part(test)
  boost <- function(y) xgboost::xgboost(numeric_part(data), y, nrounds = 50, nthreads = 1)
  expect_native(boost(data$y + 1e6), X, test$y + 1e6, engine = "predict")
  expect_native(boost(data$y + 10), X, test$y + 10, tolerance = 1e-4)
})

test_that("a log loss that is mostly clipping says so", {
  y <- cells$y
  through <- function(predict, ...) {
    result <- pfi_importance(
      NULL,
      data.frame(own = y, k = cells$k),
      y,
      method = function(m, X) predict(X),
      ...
    )
    capture_output(print(result), width = 200)
  }
  # Right on every untouched row, and certain of it.
  certain <- function(X) as.double(X$own == "TRUE")
  expect_match(through(certain), "as much as 100% of it. `loss = \"brier\"`")
  expect_match(through(certain, n_permutations = Inf), "as much as 100% of it")
  expect_no_match(through(certain, loss = "brier"), "clipped")
  expect_no_match(through(function(X) 0.01 + 0.98 * certain(X)), "clipped")
})
