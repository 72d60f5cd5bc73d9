train <- mixed_data(seed = 2)
data <- mixed_data(60)
data$w <- rep(1:3, 20)
data$site <- rep(1:20, each = 3)
models <- list(one = lm(y ~ a + b, train), two = lm(y ~ a * b + I(a^2), train))
score <- function(model, X = data, ...) {
  pfi_importance(model, X, ..., keep_rows = TRUE, random_state = 1)
}
results <- lapply(models, score, statistical_test = "ttest")

test_that("a list is compared like separate arguments, and tidy() follows its rows", {
  both <- compare_importance(results)
  expect_identical(both, compare_importance(one = results$one, two = results$two))
  expect_equal(both$baseline, rep(sapply(results, baseline_loss), each = 2), ignore_attr = TRUE)
  expect_identical(unique(compare_importance(unname(results))$method), c("PFI 1", "PFI 2"))
  expected <- do.call(rbind, unname(lapply(results, tidy, conf.level = 0.8)))
  expected <- cbind(method = both$method, expected)
  expect_equal(tidy(both, conf.level = 0.8), expected)
  expect_equal(tidy(both[4:3, ], conf.level = 0.8), expected[4:3, ], ignore_attr = TRUE)
  expect_error(compare_importance(list()), "at least one")
  expect_error(compare_importance(models), class = "pfi_error_argument")
  both$importance <- 1
  expect_error(tidy(both), "as they were")
})

test_that("a difference's error is that of the receivers' and donors' paired rises", {
  rises <- function(model) {
    loss <- function(donor) (data$y - predict(model, transform(data, a = a[donor])))^2
    sapply(1:60, loss) - (data$y - predict(model, data))^2
  }
  gap <- rises(models$one) - rises(models$two)
  differ <- function(...) {
    both <- lapply(models, score, n_permutations = Inf, features_groups = "a", ...)
    importance_difference(both$one, both$two)
  }
  expect_equal(differ()$importance, mean(gap))
  expect_equal(differ()$std_error, sd(rowMeans(gap) + colMeans(gap)) / sqrt(60))
  w <- data$w / mean(data$w)
  influence <- w * (rowMeans(gap) - mean(w * gap)) + colMeans(w * gap) - mean(w * gap)
  clustered <- differ(weights = "w", clusters = "site")
  expect_equal(clustered$importance, mean(w * gap))
  expect_equal(clustered$std_error, sd(tapply(influence, data$site, mean)) / sqrt(20))
})

test_that("against a model that ignores a feature, the difference is the result itself", {
  same <- c("importance", "std_error", "conf_low", "conf_high")
  expect_own <- function(a, b, columns = same) {
    expect_equal(as.list(importance_difference(a, b))[columns], as.list(a)[columns])
  }
  both <- lapply(
    list(models$two, lm(y ~ a, train)),
    score,
    loss = c("rmse", "r2", "mae"),
    features_groups = "b",
    weights = "w",
    strata = "o"
  )
  expect_own(both[[1]], both[[2]])
  expect_own(both[[1]][3:2, ], both[[2]][c(2, 3), ])

  learners <- list(linear_learner, function(X, y) lm(y ~ b, data.frame(X, y)))
  columns <- data[c("a", "b", "y", "site")]
  both <- lapply(learners, score, columns, "y", features_groups = "a", clusters = "site")
  expect_own(both[[1]], both[[2]], same[1:2])
  forth <- importance_difference(both[[1]], both[[2]])
  expect_equal(importance_difference(both[[2]], both[[1]])$conf_high, -forth$conf_low)
  expect_equal(tidy(forth)$conf.low, forth$conf_low)
})

test_that("a difference follows a change of scale, and has no error where a result has none", {
  given <- lapply(models, cfi_importance, data, keep_rows = TRUE, random_state = 1)
  raw <- lapply(given, as_sobol, normalise = FALSE)
  expect_equal(
    importance_difference(raw$one, raw$two)$std_error,
    importance_difference(given$one, given$two)$std_error / 2
  )
  expect_error(importance_difference(raw$one, given$two), "one scale")
  overfitted <- score(lm(y ~ poly(a, 6) + poly(b, 6), data))
  expect_identical(importance_difference(results$one, overfitted)$std_error, c(NA_real_, NA))
})

test_that("results that are not on the same rows are refused", {
  refuses <- function(other, why, one = results$one) {
    expect_error(importance_difference(one, other), why, class = "pfi_error_rows")
  }
  refuses(score(models$two, data[-1, ]), "scored rows")
  refuses(score(models$two, data[60:1, ]), "outcomes")
  refuses(score(models$two, mixed_data(60, seed = 3)), "outcomes")
  refuses(score(models$two, weights = "w"), "weights")
  refuses(score(models$two, clusters = "site"), "clusters")
  classifier <- glm(two ~ a, binomial, train)
  refuses(score(classifier, data[60:1, ]), "outcomes", score(classifier))
  folded <- function(rows, ...) score(linear_learner, data[rows, c("a", "y")], "y", ...)
  refuses(folded(1:60), "folds")
  refuses(folded(1:60, cv = 3), "folds", folded(1:60))
  refuses(folded(60:1), "outcomes", folded(1:60))
  expect_error(importance_difference(results$one, pfi_importance(models$two, data)), "keep_rows")
})

test_that("only shared features and losses are compared", {
  other <- score(lm(y ~ k + a, train))
  expect_message(difference <- importance_difference(results$one, other), "b.*k")
  expect_equal(difference$importance, results$one$importance[1] - other$importance[2])
  expect_error(importance_difference(results$one, score(models$two, loss = "mae")), "share")
})

test_that("results that any release stored can be compared", {
  results_in <- function(x) {
    if (inherits(x, "pfi_result")) {
      list(x)
    } else if (rlang::is_bare_list(x)) {
      gather(x)
    }
  }
  gather <- function(parts) do.call(c, unname(lapply(parts, results_in)))
  stored <- gather(lapply(list.files(test_path("fixtures"), "[.]rds$", full.names = TRUE), readRDS))
  expect_gt(length(stored), 5)
  all <- compare_importance(stored)
  expect_equal(tidy(all)$conf.low, all$conf_low)
})
