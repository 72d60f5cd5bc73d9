data <- mixed_data(150)[c("a", "b", "f", "y")]

test_that("folds are fitted and scored apart, and their rows are pooled", {
  labels <- rep(c("p", "q", "r"), c(30, 50, 70))
  method <- PFI(linear_learner, n_permutations = Inf, statistical_test = "ttest")
  result <- importance_cv(method, data, "y", labels)
  # Each row's mean rise with the other rows of its fold as donors, and as a donor to them.
  folds <- lapply(unique(labels), function(label) {
    model <- lm(y ~ ., data[labels != label, ])
    own <- data[labels == label, ]
    loss <- function(row, donor) {
      (own$y[row] - predict(model, transform(own[row, ], a = own$a[donor])))^2
    }
    rises <- outer(seq_len(nrow(own)), seq_len(nrow(own)), loss)
    rises <- rises - diag(rises)
    cbind(rowSums(rises), colSums(rises)) / (nrow(own) - 1)
  })
  by_fold <- sapply(folds, mean)
  values <- unlist(lapply(folds, function(fold) rowSums(fold) - mean(fold)))
  expect_equal(importance_by_fold(result[1, ])$importance, by_fold)
  expect_equal(result$importance[1], mean(values))
  expect_equal(result$std_error[1], 2 * sd(values) / sqrt(150))
  expect_equal(
    log(result$p_value[1]),
    pt(-mean(values) / sd(values) * sqrt(150 / 2), 149, log.p = TRUE)
  )
  # The interval is the square of one for the root.
  expect_equal(mean(sqrt(c(result$conf_low[1], result$conf_high[1]))), sqrt(mean(values)))
  reach <- abs(confint(result)[2, ] - result$importance[2])
  expect_equal(reach[[2]] / reach[[1]], 1.5 * sqrt(2))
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
  subject <- rep(1:30, 5)
  grouped <- importance_cv(PFI(linear_learner), cbind(data, subject), "y", cv_groups = "subject")
  expect_identical(grouped$feature, c("a", "b", "f"))
  expect_identical(glance(grouped)$df, 29)
  for (fold in cv_folds(grouped)) {
    expect_length(intersect(subject[fold$train], subject[fold$test]), 0)
  }
})

test_that("rsample's splits are used as they are", {
  needs("rsample")
  splits <- withr::with_seed(1, rsample::vfold_cv(data, 3, repeats = 2))
  result <- importance_cv(PFI(linear_learner, random_state = 1), data, "y", splits)
  folds <- cv_folds(result)
  # Scoring each row twice does not double the rows.
  once <- importance_cv(PFI(linear_learner, random_state = 1), data, "y", 3)
  expect_equal(result$std_error[1], once$std_error[1], tolerance = 0.1)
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
  sizes <- c(30, 50, 70)
  pooled <- function(values) sum(values * sizes) / 150
  expect_equal(baseline_loss(result), pooled(sapply(folds, baseline_loss)))
  expect_equal(glance(result)$constant, pooled(sapply(folds, function(fold) glance(fold)$constant)))
  errors <- t(sapply(folds, `[[`, "mc_error")) * sizes / (sizes - 1) * sizes / 150
  expect_equal(result$mc_error, sqrt(colSums(errors^2)))
  expect_identical(lengths(seen), rep(150L, 3))
  expect_equal(sapply(seen, mean), result$importance)
  expect_equal(sd(seen[[1]]) / sqrt(150 / 2), result$std_error[1])
})

test_that("folds of whole groups are as even as the groups allow", {
  subject <- rep(1:8, c(50, 30, 20, 20, 10, 10, 5, 5))
  for (seed in 1:3) {
    method <- PFI(linear_learner, random_state = seed)
    expect_warning(
      result <- importance_cv(method, data, "y", 3, cv_groups = subject),
      class = "pfi_warning_clusters"
    )
    expect_identical(lengths(lapply(cv_folds(result), `[[`, "test")), rep(50L, 3))
  }
})

test_that("the estimate does not shrink with the size of the folds", {
  withr::local_seed(1)
  wide <- linear_data(1200, 1)
  known <- lm(y ~ x1, linear_data(500, 1))
  score <- function(...) {
    importance_cv(PFI(function(X, y) known, n_permutations = Inf), wide, "y", ...)
  }
  expected <- pfi_importance(known, wide, n_permutations = Inf)$importance
  expect_equal(score(100)$importance, expected, tolerance = 0.04)
  expect_equal(score(20, strata = rep(1:30, 40))$importance, expected, tolerance = 0.1)
})

test_that("an unstable learner, or a loss of all rows at once, takes its error from the folds", {
  folds_error <- function(result) {
    sd(importance_by_fold(result[1, ])$importance) * sqrt(1 / 5 + 1 / 4)
  }
  fits <- 0
  unstable <- function(X, y) {
    lm(if ((fits <<- fits + 1) %% 2 == 0) y ~ a else y ~ b, data.frame(X, y))
  }
  result <- importance_cv(PFI(unstable, random_state = 1), mixed_data(3000), "y")
  expect_equal(result$std_error[1], folds_error(result))
  whole <- importance_cv(
    PFI(linear_learner, \(y, prediction) median(abs(y - prediction))),
    data,
    "y"
  )
  expect_equal(whole$std_error[1], folds_error(whole))
  expect_equal((whole$conf_high - whole$conf_low)[1] / whole$std_error[1], 2 * qt(0.975, 4))
})

test_that("one call cross-fits a learner, so that pure noise is not significant", {
  needs("ranger")
  withr::local_seed(1)
  forest <- function(X, y) ranger::ranger(x = X, y = y, num.trees = 10, num.threads = 1)
  p <- replicate(20, {
    noise <- linear_data(100, c(0, 0, 0))
    c(cfi_importance(forest, noise, "y")$p_value, loco_importance(forest, noise, "y")$p_value)
  })
  expect_lt(mean(p < 0.05), 0.08)
  expect_identical(
    pfi_importance(linear_learner, data, "y", random_state = 1, cv = 3),
    importance_cv(PFI(linear_learner, random_state = 1), data, "y", 3)
  )
  expect_error(pfi_importance(lm(y ~ a, data), data, cv = 3), class = "pfi_error_learner")
  expect_error(pfi_importance(linear_learner, data, "y", permutations = cbind(150:1)), "fit")
})

test_that("folds that split clusters give no p-value, and one call keeps them whole", {
  subject <- rep(1:30, 5)
  method <- LOCO(linear_learner, random_state = 1)
  split <- importance_cv(method, data, "y", clusters = subject)
  expect_identical(split$importance, importance_cv(method, data, "y")$importance)
  expect_true(all(is.na(split$p_value)))
  expect_output(print(split), "cv_groups")
  expect_identical(
    loco_importance(linear_learner, data, "y", random_state = 1, clusters = subject),
    importance_cv(method, data, "y", cv_groups = subject)
  )
})

test_that("weights reach every kind of learner that takes them", {
  needs("workflows", "recipes", "mlr3learners")
  weighted <- cbind(data, w = rep(c(1, 10), 75))
  labels <- rep(1:2, each = 75)
  score <- function(learner) {
    importance_cv(PFI(learner, random_state = 1), weighted, "y", labels, weights = "w")
  }
  expected <- sapply(1:2, function(fold) {
    own <- weighted[labels == fold, ]
    model <- lm(y ~ a + b + f, weighted[labels != fold, ], weights = w)
    weighted.mean((own$y - predict(model, own))^2, own$w) * sum(own$w) / sum(weighted$w)
  })
  spec <- parsnip::linear_reg()
  learners <- list(
    function(X, y, weights) lm(y ~ ., data.frame(X, y), weights = weights),
    spec,
    mlr3::lrn("regr.lm"),
    workflows::workflow(y ~ ., spec),
    workflows::workflow(recipes::step_normalize(recipes::recipe(y ~ ., data), a), spec)
  )
  for (learner in learners) {
    result <- score(learner)
    expect_equal(baseline_loss(result), sum(expected))
    expect_setequal(result$feature, c("a", "b", "f"))
  }
  expect_gt(abs(baseline_loss(score(linear_learner)) - sum(expected)), 1e-3)
})
