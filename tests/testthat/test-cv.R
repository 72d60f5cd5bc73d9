data <- mixed_data(150)[c("a", "b", "f", "y")]

test_that("folds are fitted and scored apart, with the corrected variance", {
  labels <- rep(c("p", "q", "r"), c(30, 50, 70))
  method <- PFI(linear_learner, n_permutations = Inf, statistical_test = "ttest")
  result <- importance_cv(method, data, "y", labels)
  by_fold <- sapply(unique(labels), function(label) {
    pfi_importance(
      lm(y ~ ., data[labels != label, ]),
      data[labels == label, ],
      n_permutations = Inf
    )$importance
  })
  expect_equal(importance_by_fold(result)$importance, as.vector(t(by_fold)))
  expect_equal(result$importance, rowMeans(by_fold))
  error <- sqrt(apply(by_fold, 1, var) * (1 / 3 + mean(c(30 / 120, 50 / 100, 70 / 80))))
  expect_equal(result$std_error, error)
  expect_equal(result$conf_low, rowMeans(by_fold) - qt(0.975, 2) * error)
  expect_equal(result$p_value, pt(rowMeans(by_fold) / error, 2, lower.tail = FALSE))
  by_column <- importance_cv(method, cbind(data[1:3], fold = labels), data$y, "fold")
  expect_equal(as.data.frame(by_column), as.data.frame(result))
})

test_that("drawn folds are seeded, stratified, and keep groups whole", {
  rare <- factor(rep(c("common", "rare"), c(140, 10)))
  method <- PFI(function(X, y) glm(y ~ ., binomial, data.frame(X, y)), random_state = 1)
  result <- importance_cv(method, data[1:2], rare, keep_rows = TRUE)
  expect_identical(result, importance_cv(method, data[1:2], rare, keep_rows = TRUE))
  expect_identical(
    sapply(cv_folds(result), function(fold) sum(rare[fold$test] == "rare")),
    rep(2L, 5)
  )
  expect_setequal(importance_by_row(result)$row, 1:150)
  subject <- rep(1:15, 10)
  grouped <- importance_cv(PFI(linear_learner), cbind(data, subject), "y", cv_groups = "subject")
  expect_identical(grouped$feature, c("a", "b", "f"))
  for (fold in cv_folds(grouped)) {
    expect_length(intersect(subject[fold$train], subject[fold$test]), 0)
  }
})

test_that("rsample's splits are used as they are", {
  needs("rsample")
  splits <- withr::with_seed(1, rsample::vfold_cv(data, 3, repeats = 2))
  folds <- cv_folds(importance_cv(PFI(linear_learner), data, "y", splits))
  expect_identical(lapply(folds, `[[`, "test"), lapply(splits$splits, rsample::complement))
  expect_error(
    importance_cv(PFI(linear_learner), data[-1, ], "y", splits),
    "149",
    class = "pfi_error_argument"
  )
})

test_that("a feature that some folds' models leave out scores zero there", {
  choosy <- function(X, y) lm(if (nrow(X) > 110) y ~ a else y ~ a + b, data.frame(X, y))
  values <- importance_by_fold(importance_cv(PFI(choosy), data, "y", rep(1:2, c(30, 120))))
  expect_identical(values$importance[values$feature == "b"] == 0, c(TRUE, FALSE))
})

test_that("every method with a learner can be cross-validated, and no other", {
  for (method in list(CFI, LOCO)) {
    expect_lt(importance_cv(method(linear_learner, random_state = 1), data, "y")$p_value[1], 0.05)
  }
  expect_error(importance_cv(PFI(lm(y ~ a, data)), data), "learner", class = "pfi_error_learner")
  expect_error(importance_cv(PFI(linear_learner), data, "y", 1), "cv", class = "pfi_error_argument")
})

test_that("the baseline, the Monte Carlo error and a test's sample come from all folds", {
  labels <- rep(1:3, c(30, 50, 70))
  seen <- list()
  spy <- function(values) {
    seen[[length(seen) + 1]] <<- values
    0.5
  }
  method <- PFI(linear_learner, n_permutations = 4, random_state = 10, statistical_test = spy)
  result <- importance_cv(method, data, "y", labels)
  folds <- lapply(1:3, function(fold) {
    model <- lm(y ~ ., data[labels != fold, ])
    pfi_importance(model, data[labels == fold, ], n_permutations = 4, random_state = 10 + fold)
  })
  expect_equal(baseline_loss(result), mean(sapply(folds, baseline_loss)))
  expect_equal(glance(result)$constant, mean(sapply(folds, function(fold) glance(fold)$constant)))
  expect_equal(result$mc_error, sqrt(rowSums(sapply(folds, `[[`, "mc_error")^2)) / 3)
  expect_equal(sapply(seen, mean), result$importance)
  expect_equal(sapply(seen, sd) / sqrt(3), result$std_error)
})

test_that("folds of whole groups are as even as the groups allow", {
  subject <- rep(1:8, c(50, 30, 20, 20, 10, 10, 5, 5))
  for (seed in 1:3) {
    result <- importance_cv(
      PFI(linear_learner, random_state = seed),
      data,
      "y",
      3,
      cv_groups = subject
    )
    expect_identical(lengths(lapply(cv_folds(result), `[[`, "test")), rep(50L, 3))
  }
})
