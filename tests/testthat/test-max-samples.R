data <- mixed_data(400)[c("a", "b", "f", "y", "count")]
model <- lm(y ~ a + b + f, mixed_data(100, seed = 2))
scored_rows <- function(result) importance_by_row(result[1, ])$row

test_that("the drawn rows are scored with their own weights, strata, clusters and offset", {
  counts <- glm(count ~ a + f, poisson, mixed_data(100, seed = 2), offset = log(b))
  given <- list(weights = data$b, strata = data$a > 0, clusters = rep(1:40, 10), offset = data$b)
  score <- function(rows, ...) {
    method <- PFI(counts, random_state = 1)
    own <- lapply(given, `[`, rows)
    rlang::inject(importance(method, data[rows, ], keep_rows = TRUE, !!!own, ...))
  }
  result <- despite_baseline(score(1:400, max_samples = 100))
  rows <- scored_rows(result)
  expect_length(unique(rows), 100)
  expect_lt(abs(sum(data$a[rows] > 0) - sum(data$a > 0) / 4), 1)
  by_hand <- despite_baseline(score(rows))
  expect_equal(as.data.frame(result), as.data.frame(by_hand))
  expect_equal(importance_by_group(result, data$f), importance_by_group(by_hand, data$f[rows]))
  expect_output(print(result), "100 of 400 rows (drawn for max_samples)", fixed = TRUE)
  expect_identical(glance(result)$n_dropped, 0L)
})

test_that("the draw depends on the seed and the count alone", {
  score <- function(seed = 1, ...) {
    pfi_importance(model, data, random_state = seed, keep_rows = TRUE, ...)
  }
  withr::local_seed(1)
  before <- .Random.seed
  result <- score(max_samples = 116)
  expect_identical(.Random.seed, before)
  expect_identical(score(max_samples = 0.29), result)
  expect_identical(score(max_samples = 116, clusters = rep(1:40, 10))$importance, result$importance)
  expect_false(identical(scored_rows(score(2, max_samples = 116)), scored_rows(result)))
  for (all in c(1, 400, 1000, Inf)) {
    expect_identical(score(max_samples = all), score())
  }
  for (bad in list(0, -1, 1L, 2.5, NA, "10", c(10, 20), 0.001)) {
    expect_error(score(max_samples = bad), "max_samples", class = "pfi_error_argument")
  }
})

test_that("rows without an outcome are told apart from those that are not drawn", {
  data$y[1:50] <- NA
  expect_message(result <- pfi_importance(model, data, max_samples = 70), "Left out 50 of 400")
  expect_output(print(result), "70 of 350 rows .*, 50 left out")
})

test_that("small strata are drawn whole, and thinned ones are warned of", {
  pairs <- rep(1:200, 2)
  result <- pfi_importance(model, data, strata = pairs, max_samples = 101, keep_rows = TRUE)
  expect_identical(as.vector(table(pairs[scored_rows(result)])), rep(2L, 50))
  expect_warning(
    pfi_importance(model, data, strata = rep(1:20, 20), max_samples = 40),
    "47%",
    class = "pfi_warning_max_samples"
  )
})

test_that("a draw from the training rows is known as such", {
  needs("ranger")
  forest <- ranger::ranger(y ~ a + b, data, num.trees = 20, num.threads = 1, seed = 1)
  expect_output(print(pfi_importance(forest, data, max_samples = 50)), "training rows")
  expect_false(anyNA(pfi_importance(forest, mixed_data(400, 3), max_samples = 50)$std_error))
  # The fit is rigid on the rows that it had, however few are drawn.
  expect_false(anyNA(pfi_importance(lm(y ~ a + b + f, data), data, max_samples = 20)$std_error))
})

test_that("folds train on all their rows and score their share", {
  sizes <- NULL
  learner <- function(X, y) {
    sizes <<- c(sizes, nrow(X))
    linear_learner(X, y)
  }
  labels <- rep(1:3, c(80, 120, 200))
  method <- PFI(learner, random_state = 1)
  result <- importance_cv(method, data, "y", labels, max_samples = 0.25, keep_rows = TRUE)
  expect_identical(sizes, c(320L, 280L, 200L))
  expect_identical(tabulate(labels[scored_rows(result)]), c(20L, 30L, 50L))
  again <- importance_cv(method, data, "y", cv_folds(result), keep_rows = TRUE)
  expect_identical(as.data.frame(result), as.data.frame(again))
  expect_output(print(result), "100 of 400 rows")
  expect_error(importance_cv(method, data, "y", max_samples = 6), "each of the 5 folds")
})

test_that("conditional draws and refits are scored on the drawn rows", {
  for (method in list(CFI, LOCO)) {
    fitted <- fit(method(linear_learner, random_state = 1), data[1:150, ], "y")
    test <- data[151:400, ]
    result <- importance(fitted, test, "y", max_samples = 80, keep_rows = TRUE)
    by_hand <- importance(fitted, test[scored_rows(result), ], "y")
    expect_equal(as.data.frame(result), as.data.frame(by_hand))
  }
})
