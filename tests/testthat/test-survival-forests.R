# Whole-number columns in training are split halfway, where the new rows lie.
train <- transform(outcome_data(200, 1), a = round(2 * a))
test <- transform(outcome_data(80, 2), a = round(4 * a) / 2)

surv_of <- function(data) survival::Surv(data$time, data$status)

harrell <- function(data, risk) {
  survival::concordancefit(surv_of(data), risk, reverse = TRUE, std.err = FALSE)$concordance
}

grow <- function(..., trees = 10, data = train) {
  needs("ranger", "survival")
  ranger::ranger(
    survival::Surv(time, status) ~ a + b + site,
    data,
    num.trees = trees,
    num.threads = 1,
    keep.inbag = TRUE,
    seed = 1,
    ...
  )
}

test_that("ranger's risk is the sum of its hazards", {
  gappy <- transform(test, b = replace(b, 1:9, NA), site = factor(site, c("q", "r", "p")))
  for (factors in c("ignore", "order", "partition")) {
    forest <- grow(respect.unordered.factors = factors)
    score <- harrell(gappy, rowSums(predict(forest, gappy)$chf))
    expect_own_score(score, forest, gappy, engines = both_engines)
  }
  score <- harrell(test, rowSums(predict(forest, test, num.trees = 3)$chf))
  expect_own_score(score, model_options(forest, num.trees = 3), test)
})

test_that("survival curves are the library's own steps", {
  needs("randomForestSRC")
  withr::local_options(rf.cores = 1)
  withr::local_seed(1)
  rfsrc <- randomForestSRC::rfsrc(Surv(time, status) ~ a + b + site, train, ntree = 5)
  for (forest in list(grow(), rfsrc)) {
    own <- predict(forest, test)
    grid <- own$unique.death.times %||% own$time.interest
    # Before the first step, on one, between two, and after the last.
    times <- c(grid[1] / 2, grid[30], mean(grid[60:61]), 2 * max(grid))
    expected <- cbind(1, own$survival[, c(30, 60, length(grid))])
    curves <- pfi_adapter(forest)$predict_survival
    expect_equal(curves(forest, test, times), expected)
    expect_equal(curves(forest, test[1, ], times), expected[1, , drop = FALSE])
    expect_equal(curves(forest, test, times[2]), expected[, 2, drop = FALSE])
  }
})

test_that("Brier scores run natively, and are those of the library's curves", {
  needs("randomForestSRC")
  withr::local_options(rf.cores = 1)
  withr::local_seed(1)
  # Without censoring, the score is a plain mean.
  observed <- transform(test, status = 1, site = factor(site, c("q", "r", "p")))
  rfsrc <- randomForestSRC::rfsrc(Surv(time, status) ~ a + b + site, train, ntree = 5)
  for (forest in list(grow(), rfsrc)) {
    own <- predict(forest, observed)
    grid <- own$unique.death.times %||% own$time.interest
    times <- c(grid[1] / 2, grid[30], mean(grid[60:61]))
    curves <- cbind(1, own$survival[, c(30, 60)])
    scores <- colMeans((outer(observed$time, times, ">") - curves)^2)
    for (at in list(1:3, 2)) {
      loss <- survival_brier_score(times[at])
      expect_own_score(scores[at], forest, observed, loss = loss, engines = both_engines)
    }
    expect_native(forest, test, loss = list("c_index", cumulative_dynamic_auc(times[-1])))
  }
})

test_that("a leaf with part of a curve is refused", {
  forest <- grow()
  leaf <- which(lengths(forest$forest$chf[[2]]) > 0)[1]
  forest$forest$chf[[2]][[leaf]] <- 1
  expect_error(run_briefly(forest, test), "damaged", class = "pfi_error_model")
})

# Each tree's concordance on the rows that it left out.
concordance_by_tree <- function(forest, data, scored = TRUE) {
  risks <- apply(predict(forest, data, predict.all = TRUE)$chf, c(1, 3), sum)
  vapply(
    seq_len(forest$num.trees),
    function(tree) {
      out <- forest$inbag.counts[[tree]] == 0 & scored
      risk <- signif(risks[out, tree], 12)
      if (sum(out) > 1) harrell(data[out, ], risk) else NA
    },
    1
  )
}

test_that("MDA's baseline is the mean concordance of the trees", {
  baseline <- function(forest, data) unname(baseline_loss(importance(MDA(forest), data)))
  tied <- transform(train, time = ceiling(10 * time))
  forest <- grow(data = tied)
  expect_equal(baseline(forest, tied), mean(concordance_by_tree(forest, tied)))

  rare <- transform(train[1:40, ], status = as.double(seq_len(40) %in% c(3, 17)))
  forest <- grow(data = rare, trees = 30)
  by_tree <- concordance_by_tree(forest, rare)
  expect_true(anyNA(by_tree))
  expect_equal(baseline(forest, rare), mean(by_tree, na.rm = TRUE))

  held <- seq_len(200) > 140
  forest <- grow(holdout = TRUE, case.weights = as.double(!held))
  expect_equal(baseline(forest, train), mean(concordance_by_tree(forest, train, held)))
})

test_that("MDA agrees with ranger's own, on any number of threads", {
  forest <- grow(trees = 200, importance = "permutation")
  score <- function(n_jobs) importance(MDA(forest, random_state = 1, n_jobs = n_jobs), train)
  result <- score(1)
  expect_lt(max(abs(result$importance - forest$variable.importance) / result$mc_error), 5)
  expect_true(all(result$std_error > 2 * result$mc_error))
  expect_gt(result$conf_low[1], 0)
  expect_identical(score(2), result)
})

test_that("MDA refuses what is not the survival forest's own", {
  forest <- grow()
  for (changed in list(train[200:1, ], transform(train, time = rev(time)))) {
    expect_error(importance(MDA(forest), changed), class = "pfi_error_training_data")
  }
  expect_error(importance(MDA(forest), train, "time"), "Surv")
  entered <- survival::Surv(train$time / 2, train$time, train$status)
  expect_error(importance(MDA(forest), train, entered), "right-censored")
  expect_error(importance(MDA(forest, "mse"), train), "does not fit")
  expect_error(importance(SobolMDA(forest), train), "regression forest")
  regression <- ranger::ranger(y ~ a + b, train, num.trees = 5, keep.inbag = TRUE)
  expect_error(importance(MDA(regression, "c_index"), train), "does not fit")
  expect_error(importance(MDA(regression), train, surv_of(train)), "Surv outcome")
})
