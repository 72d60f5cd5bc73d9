# How often 95% intervals hold the true value, for a strong, a weak and a null feature.

plain <- function(rows) gaussian_data(rows, slopes)
with_features <- function(feature) function(rows) gaussian_data(rows, slopes, feature = feature)
binary <- function(rows) with_outcome(plain(rows), function(y) factor(y > 0))

one_model <- function(learner, draw, rows = 500, view = identity, ...) {
  function() {
    train <- draw(rows)
    model <- learner(train[1:3], train$y)
    score <- function(rows, count) {
      data <- draw(rows)
      view(pfi_importance(
        model,
        data,
        "y",
        n_permutations = count,
        clusters = data$subject,
        n_jobs = 1,
        ...
      ))
    }
    truth <- score(3e5, 4)$importance
    replicate(5 * samples, covers(score(rows, 50), truth))
  }
}

as_ratio <- function(result) {
  with(result, data.frame(importance = ratio, conf_low = ratio_low, conf_high = ratio_high))
}
in_class <- function(class) {
  function(result) {
    groups <- importance_by_group(result)
    groups[groups$group == class, ]
  }
}
weighted <- function(rows) {
  data <- plain(rows)
  cbind(data, weight = runif(rows, 0.2, 1) + (data$x1 > 0))
}
rare <- function(rows) with_outcome(plain(rows), function(y) factor(y > 1))
t3 <- with_features(function(count) rt(count, 3))

settings <- list(
  "`lm`" = one_model(linear, plain),
  "`lm`, weights" = one_model(linear, weighted, weights = "weight"),
  "`lm`, rmse" = one_model(linear, plain, loss = "rmse"),
  "`lm`, r2" = one_model(linear, plain, loss = "r2"),
  "`lm`, `ratio`" = one_model(linear, plain, view = as_ratio),
  "`glm`, log loss" = one_model(linear, binary),
  "`glm`, AUC" = one_model(linear, binary, loss = "auc"),
  "`glm`, in the rarer class" = one_model(linear, rare, view = in_class("TRUE"), keep_rows = TRUE),
  "`glm`, in the other class" = one_model(linear, rare, view = in_class("FALSE"), keep_rows = TRUE),
  "ranger" = one_model(forest, plain),
  "xgboost" = one_model(booster, plain),
  "`lm`, lognormal" = one_model(linear, with_features(rlnorm)),
  "ranger, lognormal" = one_model(forest, with_features(rlnorm)),
  "`lm`, t3" = one_model(linear, t3),
  "ranger, t3" = one_model(forest, t3),
  "`lm`, 50 clusters" = one_model(linear, clustered, 750),
  "ranger, 50 clusters" = one_model(forest, clustered, 750),
  "xgboost, 50 clusters" = one_model(booster, clustered, 750)
)
report("Coverage for one model", settings, function(run) percent(rowMeans(run()), kinds))

on_training <- function(rows, columns, outcome = identity) {
  draw <- function(rows) with_outcome(gaussian_data(rows, c(slopes, numeric(columns - 3))), outcome)
  fresh <- draw(2e4)
  replicate(2 * samples, {
    train <- draw(rows)
    model <- suppressWarnings(linear(train[seq_len(columns)], train$y))
    score <- function(data, count) {
      pfi_importance(model, data, "y", n_permutations = count, features_groups = 1:3, n_jobs = 1)
    }
    covers(score(train, 50), score(fresh, 2)$importance)
  })
}
settings <- list(
  "`lm`, 500 rows, 4 coefficients" = list(500, 3),
  "`lm`, 50 rows, 10 coefficients" = list(50, 9),
  "`lm`, 500 rows, 100 coefficients" = list(500, 99),
  "`glm`, 500 rows, 4 coefficients" = list(500, 3, function(y) factor(y > 0)),
  "`glm`, 50 rows, 10 coefficients" = list(50, 9, function(y) factor(y > 0)),
  "`glm`, 100 rows, 10 coefficients" = list(100, 9, function(y) factor(y > 0))
)
report("Coverage on the training rows", settings, function(setting) {
  percent(rowMeans(do.call(on_training, setting)), kinds)
})

folded <- function(method, learner, draw = plain, rows = 500) {
  function() {
    data <- draw(rows)
    importance_cv(method(learner, n_jobs = 1), data[1:4], "y", cv_groups = data$subject)
  }
}
bagged <- function(draw) {
  function() {
    data <- draw(500)
    importance(MDA(forest(data[1:3], data$y, keep.inbag = TRUE), n_jobs = 1), data, "y")
  }
}
settings <- list(
  "PFI, `lm`" = folded(PFI, linear),
  "PFI, ranger" = folded(PFI, forest),
  "PFI, xgboost" = folded(PFI, booster),
  "PFI, `lm`, 50 clusters" = folded(PFI, linear, clustered, 750),
  "CFI, `lm`" = folded(CFI, linear),
  "LOCO, `lm`" = folded(LOCO, linear),
  "`MDA()`" = bagged(plain),
  "`MDA()`, two classes" = bagged(binary)
)
report(
  "Coverage over five folds or out of bag (width over Nadeau and Bengio's)",
  settings,
  function(run) {
    runs <- replicate(samples, run(), simplify = FALSE)
    # The target is the learner's mean importance at this training size.
    truth <- rowMeans(sapply(runs, `[[`, "importance"))
    coverage <- percent(rowMeans(sapply(runs, covers, truth)), kinds)
    if (glance(runs[[1]])$method == "MDA") {
      return(coverage)
    }
    theirs <- function(run) {
      2 *
        qt(0.975, 4) *
        sqrt(1 / 5 + 1 / 4) *
        apply(matrix(importance_by_fold(run)$importance, 5), 2, sd)
    }
    own <- function(run) run$conf_high - run$conf_low
    widths <- rowMeans(sapply(runs, own)) / rowMeans(sapply(runs, theirs))
    setNames(sprintf("%s (%.2fx)", coverage, widths), kinds)
  }
)
