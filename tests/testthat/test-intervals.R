train <- mixed_data(200)
test <- mixed_data(60, seed = 2)
model <- lm(y ~ a + b + k, train)
before <- unname(test$y - predict(model, test))^2
rises <- outer(1:60, 1:60, function(row, donor) {
  (test$y[row] - predict(model, transform(test[row, ], a = test$a[donor])))^2
}) -
  before
influence <- rowMeans(rises) + colMeans(rises) - 2 * mean(rises)
exact <- function(...) pfi_importance(model, test, n_permutations = Inf, features_groups = "a", ...)

# The union of the t interval and Hall's, for a mean with these influence `values`.
skewed_interval <- function(estimate, values, level = 0.95) {
  n <- length(values)
  z <- (values - mean(values)) / sqrt(mean((values - mean(values))^2))
  t <- qt((1 + level) / 2, min(n - 1, 2 * n / (mean(z^4) - 1)))
  a <- mean(z^3) / sqrt(n)
  hall <- function(x) {
    uniroot(\(u) u + a * u^2 / 3 + a^2 * u^3 / 27 + a / 6 - x, c(-50, 50), tol = 1e-12)
  }
  estimate - rev(range(-t, t, hall(t)$root, hall(-t)$root)) * sd(values) / sqrt(n)
}

test_that("an interval allows for the skew and the tails of the rows' influence", {
  result <- exact()
  expect_equal(result$std_error, sd(influence) / sqrt(60))
  expect_equal(c(result$conf_low, result$conf_high), skewed_interval(mean(rises), influence))
  expect_equal(
    as.vector(confint(result, level = 0.8)),
    skewed_interval(mean(rises), influence, 0.8)
  )
})

test_that("the ratio's interval takes the baseline's error in", {
  result <- exact()
  share <- mean(rises) / mean(before)
  error <- sd((influence - share * before) / mean(before)) / sqrt(60)
  reach <- (c(result$conf_low, result$conf_high) - result$importance) / result$std_error
  expect_equal(c(result$ratio_low, result$ratio_high), 1 + share + reach * error)
  expect_identical(exact(loss = "r2")$ratio_low, NA_real_)
})

test_that("clusters change errors and tests, and never the importance", {
  subject <- rep(1:20, rep(c(1, 5), 10))
  result <- exact(clusters = subject, statistical_test = "ttest")
  sums <- as.vector(rowsum(influence, subject)) * 20 / 60
  expect_identical(result$importance, exact()$importance)
  expect_equal(result$std_error, sd(sums) / sqrt(20))
  expect_equal(c(result$conf_low, result$conf_high), skewed_interval(mean(rises), sums))
  expect_equal(result$p_value, t.test(sums + mean(rises), alternative = "greater")$p.value)
  by_function <- exact(clusters = subject, statistical_test = \(x) {
    t.test(x, alternative = "greater")
  })
  expect_equal(by_function$p_value, result$p_value)
  expect_output(print(result), "20 clusters")
  by_name <- pfi_importance(
    model,
    cbind(test, id = letters[subject]),
    clusters = "id",
    n_permutations = Inf
  )
  expect_equal(by_name$conf_low[1], result$conf_low)
})

test_that("few clusters warn, and one or a missing one is refused", {
  expect_warning(exact(clusters = rep(1:5, 12)), "only 5", class = "pfi_warning_clusters")
  expect_error(exact(clusters = rep(1, 60)), "clusters", class = "pfi_error_argument")
  expect_error(exact(clusters = c(NA, 2:60)), "clusters", class = "pfi_error_argument")
})

test_that("a feature that is constant within strata is named, with a pointer to clusters", {
  expect_warning(
    result <- pfi_importance(model, test, strata = test$k),
    "k is constant.*clusters",
    class = "pfi_warning_strata"
  )
  expect_identical(result$importance[3], 0)
  expect_no_warning(pfi_importance(model, test, strata = test$f))
})

test_that("a group of rows has the error of its own rows and of all donors", {
  result <- exact(keep_rows = TRUE)
  is_first <- seq_len(60) <= 20
  groups <- importance_by_group(result, !is_first)
  own <- rowMeans(rises)[is_first]
  values <- colMeans(rises) + c(3 * (own - mean(own)), numeric(40))
  expect_equal(groups$importance[1], mean(own))
  expect_equal(groups$std_error[1], sd(values) / sqrt(60) * sqrt(20 / 19))
  expect_true(all(groups$conf_low < groups$importance & groups$importance < groups$conf_high))
  expect_identical(is.na(importance_by_group(result, 1:60 == 1)$conf_low), c(FALSE, TRUE))
})

test_that("intervals cover with heavy tails and with clusters", {
  withr::local_seed(1)
  coverage <- function(draw) {
    fitted <- lm(y ~ x, draw(600))
    score <- function(data, ...) pfi_importance(fitted, data, n_permutations = Inf, ...)
    truth <- score(draw(3e5))$importance
    mean(replicate(150, {
      data <- draw(600)
      with(score(data, clusters = data$subject), conf_low <= truth & truth <= conf_high)
    }))
  }
  expect_gt(
    coverage(function(rows) transform(data.frame(x = rlnorm(rows)), y = x + rnorm(rows))),
    0.86
  )
  repeated <- function(rows) {
    subject <- rep(seq_len(rows / 12), 12)
    x <- rnorm(rows / 12)[subject]
    data.frame(x, y = x + rnorm(rows / 12)[subject] + rnorm(rows), subject)
  }
  expect_gt(coverage(repeated), 0.9)
})

test_that("on training rows an interval widens by the share that the coefficients take", {
  fitted <- lm(y ~ a + b + k, test)
  own <- pfi_importance(fitted, test, random_state = 1)
  plain <- pfi_importance(
    NULL,
    test[c("a", "b", "k")],
    test$y,
    method = \(estimator, X) predict(fitted, X),
    random_state = 1
  )
  expect_equal(own$conf_high - own$importance, (plain$conf_high - plain$importance) * 60 / 56)
})

test_that("MDA's errors are at least the spread over samples, and not far beyond it", {
  needs("ranger")
  withr::local_seed(1)
  grow <- function(data) {
    ranger::ranger(y ~ ., data, num.trees = 40, keep.inbag = TRUE, num.threads = 1)
  }
  runs <- replicate(40, simplify = FALSE, {
    data <- linear_data(300, c(1, 0.3, 0))
    importance(MDA(grow(data)), data)
  })
  excess <- rowMeans(sapply(runs, `[[`, "std_error")) /
    apply(sapply(runs, `[[`, "importance"), 1, sd)
  expect_true(all(excess > 1 & excess < 3), info = toString(excess))
  data <- transform(linear_data(300, c(1, 0)), y = factor(y > 0))
  forest <- grow(data)
  by_class <- importance_by_group(importance(MDA(forest), data))
  expect_identical(by_class$conf_low > 0, c(TRUE, TRUE, FALSE, FALSE))
  one_thread <- function(n_jobs) importance(MDA(forest, random_state = 1, n_jobs = n_jobs), data)
  expect_identical(one_thread(1), one_thread(2))
  expect_true(all(is.na(importance(MDA(forest, scale = TRUE), data)$conf_low)))
})
