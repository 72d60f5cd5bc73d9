d <- tied_survival()

curves_of <- function(model, X, times) {
  outer(exp(X$a + X$b / 2), (times / 6)^2, function(r, h) exp(-r * h))
}
curves <- curves_of(NULL, d, horizons)
outcome <- function() survival::Surv(d$time, d$status)
run_curves <- function(loss, method = curves_of, y = outcome(), ...) {
  run_briefly(NULL, d[c("a", "b")], y, loss = loss, method = method, ...)
}

test_that("the Brier score and the AUC are riskRegression's, with tied times", {
  needs("survival", "riskRegression", "prodlim")
  rlang::env_bind(environment(), Hist = prodlim::Hist)
  local_survival()
  own <- riskRegression::Score(
    list(model = 1 - curves),
    Hist(time, status) ~ 1,
    d,
    times = horizons,
    se.fit = FALSE
  )
  brier <- split(own$Brier$score$Brier, own$Brier$score$model)
  expect_equal(survival_brier_score(horizons)(outcome(), curves), brier$model)
  expect_equal(cumulative_dynamic_auc(horizons)(outcome(), curves), own$AUC$score$AUC)
  expect_equal(cumulative_dynamic_auc(horizons)(outcome(), d$a + d$b / 2), own$AUC$score$AUC)
  expect_equal(glance(run_curves(survival_brier_score(horizons)))$constant, brier$`Null model`)
  area <- sum(diff(horizons) * (brier$model[-1] + brier$model[-3]) / 2)
  expect_equal(integrated_brier_score(horizons)(outcome(), curves), area / 5)
})

test_that("Uno's C is survival's", {
  local_survival()
  for (tau in list(5, 7.5, NULL)) {
    own <- concordance(outcome() ~ d$a, reverse = TRUE, timewt = "n/G2", ymax = tau)
    expect_equal(concordance_index_ipcw(tau)(outcome(), d$a), own$concordance)
  }
})

test_that("a case weight counts a row that many times, in the censoring weights too", {
  needs("survival")
  counts <- replace(d$count, d$time == max(d$time), 0)
  rows <- rep(seq_along(counts), counts)
  for (make in list(survival_brier_score, integrated_brier_score, cumulative_dynamic_auc)) {
    loss <- make(horizons)
    expect_equal(loss(outcome(), curves, counts), loss(outcome()[rows], curves[rows, ]))
  }
  uno <- concordance_index_ipcw(8)
  expect_equal(uno(outcome(), d$a, counts), uno(outcome()[rows], d$a[rows]))
})

test_that("importance is the change in the score, at each time", {
  needs("survival")
  donors <- rev(seq_len(nrow(d)))
  moved <- curves_of(NULL, transform(d, a = a[donors]), horizons)
  change <- function(loss) loss(outcome(), moved) - loss(outcome(), curves)
  losses <- list(
    survival_brier_score(horizons),
    integrated_brier_score(horizons),
    cumulative_dynamic_auc(horizons)
  )
  result <- run_curves(losses, permutations = cbind(donors))
  own <- result[result$feature == "a", ]
  expect_equal(own$importance, unlist(Map(`*`, lapply(losses, change), c(1, 1, -1))))
  expect_equal(own$eval_time, c(horizons, NA, horizons))
  expect_true(all(own$std_error > 0))
  shuffled <- run_curves(survival_brier_score(c(8, 3, 5)), permutations = cbind(donors))
  expect_equal(shuffled$importance[1:3], own$importance[1:3])
})

test_that("the exact Brier score is the mean over all shifts", {
  local_survival()
  model <- coxph(Surv(time, status) ~ a + b, tied_survival(2))
  rows <- seq_len(nrow(d))
  losses <- list(survival_brier_score(horizons), integrated_brier_score(horizons))
  run <- function(...) pfi_importance(model, d, loss = losses, weights = "exposure", ...)
  shifts <- run(permutations = outer(rows, rows, "+") %% nrow(d) + 1)
  for (engine in both_engines) {
    exact <- run(n_permutations = Inf, engine = engine)
    expect_equal(exact$importance, shifts$importance)
    expect_equal(exact$std_error, shifts$std_error)
  }
})

test_that("all that reads a result tells its times apart", {
  needs("survival")
  result <- run_curves(
    list(survival_brier_score(horizons), integrated_brier_score(horizons)),
    keep_rows = TRUE
  )
  expect_named(baseline_loss(result), c(paste("survival_brier at", horizons), "integrated_brier"))
  expect_output(print(result), "Loss: survival_brier at 5, baseline")
  expect_equal(tidy(result)$eval_time, result$eval_time)
  expect_equal(glance(result)$eval_time, c(horizons, NA))
  expect_equal(anyDuplicated(rownames(confint(result))), 0)
  late <- result[result$eval_time %in% 8, ]
  by_row <- importance_by_row(late)
  expect_equal(unique(by_row$eval_time), 8)
  expect_equal(as.vector(tapply(by_row$importance, by_row$feature, mean)), late$importance)
  expect_equal(importance_selection(late, k_best = 1), c(a = TRUE, b = FALSE))
  expect_error(importance_selection(result, k_best = 1), "one loss")
  expect_null(run_curves(integrated_brier_score(horizons))[["eval_time"]])
})

test_that("folds, refits and conditional draws take times", {
  local_survival()
  learner <- function(X, y) coxph(y ~ ., X)
  loss <- list(survival_brier_score(c(3, 5)), concordance_index_ipcw(6))
  for (method in list(pfi_importance, loco_importance, cfi_importance)) {
    result <- method(learner, d[c("a", "b")], outcome(), loss = loss, cv = 2, random_state = 1)
    expect_equal(result$eval_time, rep(c(3, 5, NA), 2))
    expect_true(all(result$importance[1:3] > 0 & result$std_error[1:3] > 0))
    expect_equal(importance_by_fold(result)$eval_time, rep(result$eval_time, each = 2))
  }
})

test_that("bad times and outcomes are refused", {
  local_survival()
  for (times in list(NULL, NA_real_, "1", c(1, 1), Inf)) {
    expect_error(survival_brier_score(times), "times", class = "pfi_error")
  }
  expect_error(integrated_brier_score(1), "two or more")
  expect_error(concordance_index_ipcw(1:2), "tau")
  expect_error(run_curves("survival_brier"), "loss", class = "pfi_error")
  expect_error(run_curves(survival_brier_score(c(3, max(d$time)))), "outside follow-up")
  expect_error(run_curves(survival_brier_score(-1)), "outside follow-up")
  expect_error(run_curves(cumulative_dynamic_auc(c(0.5, 3))), "an event by time 0.5")
  expect_error(concordance_index_ipcw(0.5)(outcome(), d$a), "an event by time 0.5")
  expect_error(
    run_curves(survival_brier_score(3), y = Surv(d$time - 1, d$time, d$status)),
    "start\\s+and\\s+stop"
  )
  expect_error(run_curves(survival_brier_score(3), y = d$time), "Surv")
  expect_error(run_curves("c_index"), "a loss with times")
})

test_that("a function that is not told the times is never misread", {
  needs("survival")
  at <- function(times, change = identity) function(model, X) change(curves_of(model, X, times))
  for (times in list(horizons, 5)) {
    losses <- list(survival_brier_score(times), cumulative_dynamic_auc(times))
    expect_equal(run_curves(losses, at(times))$importance, run_curves(losses)$importance)
  }
  brier <- survival_brier_score(horizons)
  expect_error(run_curves(cumulative_dynamic_auc(5), at(5)), "could be a risk")
  expect_error(run_curves(brier, at(1:2)), "each of 3 times")
  expect_error(run_curves(brier, at(horizons, function(s) 1 - s)), "these rise")
  expect_error(run_curves(brier, at(horizons, log)), "between 0 and 1")
  expect_error(run_curves(list(brier, integrated_brier_score(1:3)), at(horizons)), "not told")
  expect_error(run_curves(survival_brier_score(rev(horizons)), at(horizons)), "not told")
  expect_error(run_curves(NULL, at(horizons)), "no default loss")
  expect_error(run_curves("c_index", at(horizons)), "one\\s+number\\s+for\\s+each\\s+row")
})

test_that("yardstick's survival metrics give yardstick's values, in Rust or in R", {
  needs("survival", "yardstick")
  names <- c("brier_survival", "brier_survival_integrated", "roc_auc_survival")
  metrics <- mget(names, asNamespace("yardstick"))
  # A tweak that the core does not know leaves the metric to yardstick.
  tweaked <- Map(yardstick::metric_tweak, names, metrics, na_rm = FALSE)
  run <- function(metrics) {
    loss <- at_times(do.call(yardstick::metric_set, metrics), horizons)
    run_curves(loss, weights = d$exposure, features_groups = "a")
  }
  in_rust <- run(metrics)
  in_r <- run(tweaked)
  expect_equal(baseline_loss(in_rust), baseline_loss(in_r))
  expect_equal(in_rust$importance, in_r$importance)
  expect_true(all(in_rust$std_error > 0) && all(is.na(in_r$std_error)))
  expect_error(run_curves(yardstick::brier_survival), "at_times")
  expect_error(at_times(yardstick::rmse, 1), "survival metric")

  model <- survival::survreg(survival::Surv(time, status) ~ a + b, d)
  own <- yardstick::concordance_survival_vec(outcome(), unname(predict(model, d)))
  expect_own_score(own, model, d, loss = yardstick::concordance_survival)
})

test_that("a loss of one's own gets the curves and their times", {
  needs("survival")
  uncensored <- survival::Surv(d$time)
  own <- function(y, prediction, times) rowMeans((outer(y[, 1], times, ">") - prediction)^2)
  expected <- run_curves(survival_brier_score(5), y = uncensored)
  result <- run_curves(at_times(own, 5), y = uncensored)
  expect_equal(result$importance, expected$importance)
  expect_equal(result$std_error, expected$std_error)
  untold <- run_curves(function(y, prediction) own(y, prediction, horizons), function(model, X) {
    curves_of(model, X, horizons)
  })
  expect_equal(untold$importance, run_curves(at_times(own, horizons))$importance)
})

test_that("start and stop times have survival's concordance", {
  local_survival()
  d$start <- floor(d$time * d$exposure / 5)
  formulas <- c(Surv(start, time, status) ~ a + b, Surv(start, time, status) ~ a + strata(site))
  for (formula in formulas) {
    model <- coxph(formula, d, weights = exposure)
    expect_own_score(concordance(model)$concordance, model, d, weights = "exposure")
  }
})

test_that("competing risks go to a loss of one's own", {
  local_survival()
  d$cause <- factor(d$status * (1 + d$event), 0:2, c("none", "relapse", "death"))
  d$id <- seq_len(nrow(d))
  model <- coxph(Surv(time, cause) ~ a + b, d, id = id)
  risks <- function(model, X) {
    slopes <- matrix(coef(model), 2, dimnames = list(NULL, c("relapse", "death")))
    plogis(cbind(X$a, X$b) %*% slopes)
  }
  loss <- function(y, prediction) (prediction[, "death"] - (y[, "status"] == 2))^2
  own <- mean(loss(Surv(d$time, d$cause), risks(model, d)))
  result <- expect_own_score(own, model, d, method = risks, loss = loss, engines = "auto")
  expect_equal(result$feature, c("a", "b"))
  one <- function(model, X) X$a
  expect_error(run_briefly(model, d, method = one), "of your own")
  expect_error(run_briefly(model, d, method = one, loss = "c_index"), "of your own")
  expect_error(run_briefly(model, d, loss = loss), "method = function")
})
