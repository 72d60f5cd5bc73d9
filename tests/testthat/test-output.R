data <- mixed_data()
result <- pfi_importance(lm(y ~ k + a + f, data), data, loss = c("mse", "r2"), random_state = 1)

test_that("print() states the run and sorts the features", {
  expect_snapshot({
    result
    summary(result[result$loss == "mse", ])
    PFI(linear_learner, "mae")
  })
})

test_that("print() fits a console at 5,000 features with long names", {
  X <- matrix(sin(1:25000), 5, dimnames = list(NULL, paste0(strrep("{long} ", 20), 1:5000)))
  wide <- pfi_importance(
    NULL,
    X,
    1:5,
    method = function(estimator, X) X[, 1],
    permutations = cbind(5:1)
  )
  lines <- capture_output_lines(print(wide))
  expect_lt(length(lines), 30)
  expect_lte(max(nchar(lines)), 80)
})

test_that("tidy(), glance() and confint() agree with the result", {
  expect_named(tidy(result), c("term", "loss", "estimate", "std.error", "conf.low", "conf.high"))
  expect_equal(tidy(result)$conf.low, result$conf_low)
  expect_equal(glance(result)$baseline, unname(baseline_loss(result)))
  narrow <- confint(result, "a", level = 0.5)
  expect_identical(dimnames(narrow), list(c("a (mse)", "a (r2)"), c("25 %", "75 %")))
  expect_equal(confint(result), cbind(result$conf_low, result$conf_high), ignore_attr = TRUE)
})

test_that("confint() reaches the t bound on one side and Hall's on the other, at any level", {
  values <- NULL
  keep <- function(sample) {
    values <<- sample
    1
  }
  held_out <- mixed_data(seed = 2)
  one <- pfi_importance(lm(y ~ a, data), held_out, random_state = 1, statistical_test = keep)
  moment <- function(power) {
    mean((values - mean(values))^power) / mean((values - mean(values))^2)^(power / 2)
  }
  skew <- moment(3) / sqrt(120)
  t <- qt(0.75, min(119, 2 * 120 / (moment(4) - 1)))
  ends <- (one$importance - as.vector(confint(one, level = 0.5))) / one$std_error
  expect_equal(ends[1], t)
  expect_equal(ends[2] + skew * ends[2]^2 / 3 + skew^2 * ends[2]^3 / 27 + skew / 6, -t)
})

test_that("results survive subsetting and dplyr verbs", {
  needs("dplyr")
  changed <- result |>
    dplyr::filter(loss == "mse") |>
    dplyr::arrange(-importance) |>
    dplyr::mutate(extra = 1)
  expect_identical(baseline_loss(changed), baseline_loss(result))
  expect_equal(mean(importance_by_permutation(changed[1, ])$importance), max(result$importance))
  expect_output(print(changed), "extra")
  expect_output(print(dplyr::select(result, feature, ratio)), "ratio")
  expect_output(print(result[0, ]), "0 rows")
  expect_error(
    importance_by_permutation(dplyr::mutate(result, importance = 1)),
    class = "pfi_error_argument"
  )
})
