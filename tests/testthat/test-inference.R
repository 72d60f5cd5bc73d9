train <- mixed_data(200)
test <- mixed_data(60, seed = 2)
model <- lm(y ~ a + b + k, train)

test_that("the standard error is that of row mean plus donor mean", {
  rises <- outer(1:60, 1:60, function(row, donor) {
    (test$y[row] - predict(model, transform(test[row, ], a = test$a[donor])))^2
  }) -
    (test$y - predict(model, test))^2
  result <- pfi_importance(model, test, n_permutations = Inf, keep_rows = TRUE)[1, ]
  expect_equal(result$std_error, sd(rowMeans(rises) + colMeans(rises)) / sqrt(60))
  expect_equal(importance_by_row(result)$importance, unname(rowMeans(rises)))
})

test_that("standard errors match the jackknife for derived and ranking losses", {
  data <- mixed_data(300, seed = 3)
  data$site <- rep(1:3, 100)
  jackknife <- function(model, ...) {
    score <- function(rows) {
      pfi_importance(model, data[rows, ], features_groups = "a", random_state = 1, ...)
    }
    left_out <- vapply(
      seq_len(300),
      function(row) score(-row)$importance,
      numeric(length(score(TRUE)$loss))
    )
    expect_equal(
      score(TRUE)$std_error,
      apply(unname(rbind(left_out)), 1, sd) * 299 / sqrt(300),
      tolerance = 0.04
    )
  }
  jackknife(
    model,
    loss = c("rmse", "r2", "mse"),
    weights = "b",
    strata = "site",
    n_permutations = Inf
  )
  jackknife(glm(two ~ a + o, binomial, train), loss = "balanced_accuracy", n_permutations = Inf)
})

test_that("intervals cover, and an independent null feature is rarely rejected", {
  withr::local_seed(1)
  slopes <- c(1, 0.3, 0)
  data <- function(rows) transform(linear_data(rows, slopes), z = y > 0)
  fitted <- list(lm(y ~ x1 + x2 + x3, data(500)), glm(z ~ x1 + x2 + x3, binomial, data(500)))
  losses <- list("mse", c("log_loss", "auc"))
  for (index in 1:2) {
    score <- function(rows, ...) {
      pfi_importance(fitted[[index]], data(rows), loss = losses[[index]], ...)
    }
    truth <- score(2e5, n_permutations = 2)$importance
    runs <- replicate(
      200,
      score(500, n_permutations = 10, statistical_test = "ttest"),
      simplify = FALSE
    )
    covered <- rowMeans(sapply(runs, function(run) run$conf_low <= truth & truth <= run$conf_high))
    expect_true(all(covered > 0.89 & covered < 0.99), info = toString(covered))
    expect_lte(mean(sapply(runs, function(run) tail(run$p_value, 1)) < 0.05), 0.09)
  }
})

test_that("mc_error is the spread across permutations", {
  result <- pfi_importance(model, test, n_permutations = 20)
  values <- importance_by_permutation(result[3:1, ])
  expect_equal(as.vector(tapply(values$importance, values$feature, mean)), result$importance)
  expect_equal(as.vector(tapply(values$importance, values$feature, sd)) / sqrt(20), result$mc_error)
  expect_error(
    importance_by_permutation(pfi_importance(model, test, n_permutations = Inf)),
    class = "pfi_error_detail"
  )
})

test_that("tests are one-sided, and run only on request", {
  score <- function(...) {
    pfi_importance(model, test, random_state = 1, features_groups = c("a", "k", "f"), ...)
  }
  expect_null(score()[["p_value"]])
  expect_error(pvalue_selection(score()), "CFI", class = "pfi_error_no_test")
  expect_error(fdr_selection(score(), 0.1), "CFI", class = "pfi_error_no_test")
  by_name <- score(statistical_test = "ttest")
  expect_equal(
    by_name$p_value,
    c(pt(by_name$importance / by_name$std_error, 59, lower.tail = FALSE)[1:2], 1)
  )
  expect_equal(
    score(statistical_test = function(values) t.test(values, alternative = "greater"))$p_value,
    by_name$p_value
  )
  expect_lt(score(statistical_test = "wilcoxon")$p_value[1], 0.001)
  expect_error(
    score(statistical_test = function(values) 2),
    "p-value",
    class = "pfi_error_argument"
  )
})

test_that("selections follow their criteria", {
  withr::local_seed(1)
  draw <- function() linear_data(1000, c(0, 3, 0.25, 2, 0.2))
  result <- pfi_importance(lm(y ~ ., draw()), draw(), statistical_test = "ttest")
  kept <- function(selection) names(which(selection))
  expect_identical(kept(importance_selection(result, k_best = 2)), c("x2", "x4"))
  expect_identical(kept(importance_selection(result, percentile = 20)), "x2")
  expect_identical(kept(importance_selection(result, threshold_min = result$importance[4])), "x2")
  expect_identical(kept(importance_selection(result, threshold_max = 1)), c("x1", "x3", "x5"))
  expect_identical(kept(pvalue_selection(result, k_lowest = 2)), c("x2", "x4"))
  p <- setNames(result$p_value, result$feature)
  expect_identical(pvalue_selection(result), p < 0.05)
  expect_identical(fdr_selection(result, 0.1), p.adjust(p, "BH") <= 0.1)
  expect_identical(fdr_selection(result, 0.1, "bhy"), p.adjust(p, "BY") <= 0.1)
  expect_identical(fwer_selection(result, 0.1), p * 5 <= 0.1)
  expect_error(
    importance_selection(result, k_best = 1, percentile = 5),
    "one of",
    class = "pfi_error_argument"
  )
  expect_error(
    importance_selection(pfi_importance(model, test, loss = c("mse", "mae")), 1),
    "one loss"
  )
})

test_that("groups of rows average to the whole", {
  classifier <- glm(two ~ a + f, binomial, train)
  test$two[1] <- NA
  result <- suppressMessages(pfi_importance(classifier, test, weights = "b", keep_rows = TRUE))
  expect_identical(unique(importance_by_row(result)$row), 2:60)
  for (by in list(NULL, test$o)) {
    weights <- tapply(test$b[-1], (by %||% test$two)[-1], sum)
    parts <- importance_by_group(result[1, ], by)
    expect_equal(
      weighted.mean(parts$importance, weights[as.character(parts$group)]),
      result$importance[1]
    )
  }
  expect_error(
    importance_by_row(pfi_importance(model, test)),
    "keep_rows",
    class = "pfi_error_detail"
  )
})

test_that("dependence is found, straight or curved, among numbers and factors", {
  withr::local_seed(1)
  X <- linear_data(600, rep(0, 4), correlated = 2)[1:4]
  X$square <- X$x3^2 + rnorm(600, sd = 0.3)
  X$band <- cut(X$x4, 4)
  X$alone <- sample(letters[1:5], 600, TRUE)
  X$x1[1:10] <- NA
  explained <- setNames(feature_dependence(X)$r_squared, names(X))
  expect_equal(explained[["x2"]], summary(lm(x2 ~ x1, X))$r.squared, tolerance = 0.04)
  expect_gt(explained[["square"]], 0.9)
  expect_lt(explained[["alone"]], 0.02)
  expect_identical(
    unname(cluster_features(X)),
    list(c("x1", "x2"), c("x3", "square"), c("x4", "band"), "alone")
  )
  expect_identical(cluster_features(X[1]), list(x1 = "x1"))
  expect_lt(median(feature_dependence(matrix(rnorm(30 * 100), 30))$r_squared), 0.1)
})

test_that("Holm's procedure steps down where Bonferroni's stops", {
  p <- c(a = 0.001, b = 0.04, k = 0.02)
  calls <- 0
  result <- pfi_importance(model, test, statistical_test = function(values) {
    p[[calls <<- calls + 1]]
  })
  expect_identical(fwer_selection(result, 0.05), c(a = TRUE, b = FALSE, k = FALSE))
  expect_identical(fwer_selection(result, 0.05, "holm"), c(a = TRUE, b = TRUE, k = TRUE))
  expect_identical(fwer_selection(result, 0.035, "holm"), c(a = TRUE, b = FALSE, k = FALSE))
})

test_that("as_sobol() rescales the details too, each outcome by its own variance", {
  both <- lm(cbind(y, count) ~ a + b, train)
  result <- importance(fit(CFI(both, n_permutations = 3), train), test, keep_rows = TRUE)
  index <- as_sobol(result[4:2, ])
  variances <- c(y = var(test$y), count = var(test$count)) * 59 / 60
  for (breakdown in list(importance_by_permutation, importance_by_row, as.data.frame)) {
    before <- breakdown(result[4:2, ])
    expect_equal(
      breakdown(index)$importance,
      before$importance / 2 / unname(variances[before$output])
    )
  }
  expect_equal(index$mc_error / index$importance, (result$mc_error / result$importance)[4:2])
  folds <- importance_cv(LOCO(linear_learner), train[c("a", "b", "y")], "y")
  expect_equal(
    importance_by_fold(as_sobol(folds))$importance,
    importance_by_fold(folds)$importance / glance(folds)$constant
  )
})
