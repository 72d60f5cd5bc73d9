# The default test of CFI and LOCO. `make simulate` has the long version.

# `x3` is made from the others by `null`, and adds nothing to them.
derived_data <- function(rows, null, outcome = function(mean) mean + rnorm(length(mean))) {
  data <- data.frame(x1 = rnorm(rows), x2 = rnorm(rows), x4 = rnorm(rows))
  u <- null(data$x1, data$x2)
  cbind(data, x3 = u + rnorm(rows, sd = 0.4), y = outcome(1.5 * u + 0.5 * data$x4))
}

# The share of `samples` in which each of `groups` is rejected at 5%.
rejections <- function(constructor, learner, draw, samples = 30, groups = c("x3", "x4"), ...) {
  method <- constructor(learner, features_groups = groups, ...)
  rowMeans(replicate(samples, {
    fitted <- fit(method, draw(), "y")
    importance(fitted, draw(), "y")$p_value < 0.05
  }))
}

expect_valid <- function(rejected) {
  expect_lte(rejected[1], 0.2)
  expect_gte(rejected[2], 0.9)
}

test_that("a derived null feature is not rejected, though the t-test on a refit rejects it", {
  withr::local_seed(1)
  for (null in list(`*`, pmax, function(a, b) abs(a - 2 * b))) {
    draw <- function() derived_data(400, null)
    expect_valid(rejections(CFI, linear_learner, draw))
    expect_valid(rejections(LOCO, linear_learner, draw))
    expect_gt(rejections(LOCO, linear_learner, draw, 5, statistical_test = "ttest")[1], 0.7)
  }
})

test_that("the test holds for classes, labels, factors and groups", {
  needs("nnet", "rpart")
  withr::local_seed(1)
  classes <- function(cuts) {
    function() {
      derived_data(600, pmax, function(mean) cut(3 * mean + rlogis(600), c(-Inf, cuts, Inf)))
    }
  }
  logistic <- function(X, y) glm(y ~ ., binomial, data.frame(X, y))
  multinomial <- function(X, y) nnet::multinom(y ~ ., data.frame(X, y), trace = FALSE)
  expect_valid(rejections(LOCO, logistic, classes(2), 20))
  expect_valid(rejections(CFI, multinomial, classes(c(0, 4)), 20, n_permutations = 5))
  expect_valid(rejections(
    CFI,
    multinomial,
    classes(c(0, 4)),
    20,
    n_permutations = 5,
    method = "predict"
  ))
  expect_valid(rejections(LOCO, multinomial, classes(c(0, 4)), 20, method = "predict"))
  banded <- function() {
    transform(derived_data(400, `*`), band = cut(x3, c(-Inf, -0.5, 0.5, Inf)))
  }
  groups <- list(both = c("x3", "band"), x4 = "x4")
  expect_valid(rejections(LOCO, linear_learner, banded, 20, groups))
})

test_that("two forests that differ in other ways do not make a null feature significant", {
  needs("ranger")
  withr::local_seed(1)
  # With one column fewer, each split tries one column in place of two.
  draw <- function() {
    X <- data.frame(x1 = rnorm(500), x2 = rnorm(500), x3 = rnorm(500), x4 = rnorm(500))
    cbind(X, y = with(X, 3 * x1 * x2 * x4 + 2 * sin(3 * x1 * x2) + 2 * x4) + rnorm(500, sd = 0.3))
  }
  forest <- function(X, y) ranger::ranger(x = X, y = y, num.trees = 20, num.threads = 1)
  expect_valid(rejections(LOCO, forest, draw, 20))
})

test_that("with nothing to select, the statistic is that of two least-squares residuals", {
  withr::local_seed(1)
  # Under ten rows no term is selected, and a third of the rows is the most that the basis holds.
  train <- linear_data(50, c(1, 1), correlated = 2, noise = 0.3)
  test <- linear_data(9, c(1, 1), correlated = 2, noise = 0.3)
  weights <- runif(9, 1, 3)
  fitted <- fit(LOCO(linear_learner, features_groups = "x1"), train, "y")
  result <- importance(fitted, test, "y", weights = weights)
  on_rest <- function(values) lm(values ~ test$x2, weights = weights)
  products <- weights * residuals(on_rest(test$y)) * residuals(on_rest(test$x1))
  centred <- products - weights * sum(products) / sum(weights)
  expected <- sum(products) / sqrt(sum(centred^2 / (1 - hatvalues(on_rest(test$y)))))
  expect_equal(tidy(result)$statistic, expected)
  expect_equal(result$p_value, pt(expected, 8, lower.tail = FALSE))
})

test_that("p-values do not depend on the engine, the threads, or what else is asked for", {
  withr::local_seed(1)
  train <- derived_data(300, `*`)
  test <- derived_data(300, `*`)
  model <- lm(y ~ ., train)
  p <- function(...) importance(fit(CFI(model, random_state = 1, ...), train), test)$p_value
  expected <- p(n_jobs = 1)
  expect_identical(p(n_jobs = 2), expected)
  expect_equal(p(engine = "predict"), expected, tolerance = 1e-6)
  expect_equal(p(features_groups = "x3"), expected[4])
  expect_equal(
    p(loss = list("mae", function(y, prediction) median(abs(y - prediction)))),
    rep(expected, each = 2)
  )
})

test_that("a feature that only moves the spread is found by a model of a quantile", {
  needs("quantreg")
  withr::local_seed(1)
  draw <- function() {
    transform(data.frame(x3 = rnorm(500), x4 = runif(500)), y = 3 * x4 * rnorm(500))
  }
  upper <- function(X, y) quantreg::rq(y ~ ., 0.9, data.frame(X, y))
  expect_valid(rejections(CFI, upper, draw, 10, loss = pinball_loss(0.9), n_permutations = 5))
})

test_that("the test adjusts for strata, and sums over clusters", {
  withr::local_seed(1)
  rejected <- rowMeans(replicate(30, {
    draw <- function() {
      site <- rep(1:40, 10)
      shared <- rnorm(40)[site]
      data.frame(x = rnorm(40)[site], echo = shared + rnorm(400), y = 2 * shared + rnorm(400), site)
    }
    fitted <- fit(CFI(linear_learner, n_permutations = 5), draw()[1:3], "y")
    test <- draw()
    p <- function(...) suppressWarnings(importance(fitted, test, "y", ...))$p_value
    c(p(), p(clusters = "site")[1], p(strata = "site")[2]) < 0.05
  }))
  expect_true(all(rejected[1:2] > c(0.15, 0.9)))
  expect_true(all(rejected[3:4] < 0.15))
})

test_that("where the test has no valid form there is no p-value, and the result says why", {
  needs("survival")
  withr::local_seed(1)
  draw <- function() transform(linear_data(300, c(1, 0)), time = rexp(300, exp(x1)), event = 1)
  cox <- survival::coxph(survival::Surv(time, event) ~ x1 + x2, draw())
  result <- cfi_importance(cox, draw(), n_permutations = 3)
  expect_identical(result$p_value, c(NA_real_, NA_real_))
  expect_output(print(result), "censored")
  expect_error(fdr_selection(result, 0.1), "censored", class = "pfi_error_no_test")
  model <- lm(y ~ x1 + x2, draw())
  expect_output(print(cfi_importance(model, draw(), strata = rep(1:150, 2))), "100 strata")
})

test_that("the print explains an interval above zero that the test does not bear out", {
  withr::local_seed(1)
  fitted <- fit(LOCO(linear_learner), derived_data(400, `*`), "y")
  result <- importance(fitted, derived_data(400, `*`), "y")
  expect_output(print(result), "does not reject for x3")
  expect_no_match(capture.output(print(result[3, ])), "does not reject")
})

test_that("the holdout randomisation test ranks the loss among those of the draws", {
  withr::local_seed(1)
  draw <- function() linear_data(200, c(1, 0, 0.1), correlated = 2)
  fitted <- fit(CFI(linear_learner, statistical_test = "hrt", n_permutations = 99), draw(), "y")
  result <- importance(fitted, draw(), "y")
  rises <- matrix(importance_by_permutation(result)$importance, 99)
  expect_equal(result$p_value, (1 + colSums(rises <= 0)) / 100)
  expect_identical(result$p_value[1], 0.01)
  folded <- cfi_importance(
    linear_learner,
    draw(),
    "y",
    statistical_test = "hrt",
    n_permutations = 19
  )
  expect_identical(folded$p_value[1], 0.05)
  expect_gt(folded$p_value[2], 0.05)
  expect_error(importance(fitted, draw(), "y", clusters = rep(1:50, 4)), "hrt")
  expect_error(LOCO(linear_learner, statistical_test = "hrt"), class = "pfi_error_argument")
  expect_error(PFI(linear_learner, statistical_test = "gcm"), class = "pfi_error_argument")
})

test_that("pooled folds do not lend a row's outcome to its own test, with many classes either", {
  needs("nnet")
  withr::local_seed(1)
  learner <- function(X, y) nnet::multinom(y ~ ., data.frame(X, y), trace = FALSE, maxit = 20)
  p <- replicate(15, {
    X <- data.frame(a = rnorm(300), noise = rnorm(300))
    y <- cut(rank(X$a + rnorm(300)), 15)
    loco_importance(learner, X, y, features_groups = "noise")$p_value
  })
  expect_gt(median(p), 0.2)
})
