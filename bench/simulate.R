# Coverage of the intervals and error rates of the tests, at 500 evaluation rows: `make simulate`.

library(pfi)
source("bench/measure.R")
options(cli.progress_show_after = Inf)

# Gaussian features, the first `correlated` of them correlated `rho`.
draw <- function(rows, slopes, correlated = 0, rho = 0.9) {
  X <- matrix(
    rnorm(rows * length(slopes)),
    rows,
    dimnames = list(NULL, paste0("x", seq_along(slopes)))
  )
  X[, seq_len(correlated)] <- sqrt(1 - rho) * X[, seq_len(correlated)] + sqrt(rho) * rnorm(rows)
  data.frame(X, y = drop(X %*% slopes) + rnorm(rows))
}

percent <- function(shares, names) setNames(sprintf("%.1f%%", 100 * shares), names)
linear <- function(X, y) lm(y ~ ., data.frame(X, y))
logistic <- function(X, y) glm(y ~ ., binomial, data.frame(X, y))
forest <- function(X, y) ranger::ranger(x = X, y = y, num.trees = 50)
slopes <- c(1, 0.3, 0)
kinds <- c("Strong", "Weak", "Null")

# Returns a function that scores one fitted model on fresh rows.
scorer <- function(learner, loss, weighted = FALSE) {
  fresh <- function(rows) {
    data <- draw(rows, slopes)
    if (identical(learner, logistic)) replace(data, "y", list(data$y > 0)) else data
  }
  train <- fresh(500)
  model <- learner(train[1:3], train$y)
  function(rows, ...) {
    data <- fresh(rows)
    weights <- if (weighted) runif(rows, 0.2, 1) + (data$x1 > 0)
    pfi_importance(model, data, "y", loss = loss, weights = weights, ...)
  }
}

covers <- function(result, truth) result$conf_low <= truth & truth <= result$conf_high

settings <- list(
  "`lm`, mse" = list(linear, "mse"),
  "`lm`, mse, weights" = list(linear, "mse", TRUE),
  "`lm`, rmse" = list(linear, "rmse"),
  "`lm`, r2" = list(linear, "r2"),
  "`glm`, log loss" = list(logistic, "log_loss"),
  "`glm`, AUC" = list(logistic, "auc"),
  "`glm`, AUC, weights" = list(logistic, "auc", TRUE),
  "ranger, mse" = list(forest, "mse")
)
report("Coverage of 95% intervals, 1,000 samples", settings, function(setting) {
  score <- do.call(scorer, setting)
  truth <- score(1e6, n_permutations = 4)$importance
  percent(rowMeans(replicate(1000, covers(score(500), truth))), kinds)
})

report(
  "An independent null feature rejected at 5% by PFI, 600 models",
  list("`lm`" = linear, ranger = forest),
  function(learner) {
    counts <- c(5, 50, Inf)
    rejected <- replicate(600, {
      score <- scorer(learner, "mse")
      vapply(
        counts,
        function(count) {
          score(
            500,
            n_permutations = count,
            statistical_test = "ttest",
            features_groups = "x3"
          )$p_value <
            0.05
        },
        logical(1)
      )
    })
    percent(rowMeans(rejected), paste(counts, "permutations"))
  }
)

report(
  "Coverage of five-fold intervals, 200 samples",
  list("`lm`" = linear, ranger = forest),
  function(learner) {
    runs <- replicate(200, importance_cv(PFI(learner), draw(500, slopes), "y"), simplify = FALSE)
    # The target is the learner's mean importance at this training size.
    truth <- rowMeans(sapply(runs, `[[`, "importance"))
    percent(rowMeans(sapply(runs, covers, truth)), kinds)
  }
)

correlated <- function() draw(500, c(1, 0, 0.5), correlated = 2)
curved <- function() {
  data <- draw(500, c(1, 0, 0.5))
  data$x2 <- data$x1^2 + rnorm(500, sd = 0.5)
  data$y <- data$y + data$x1^2
  data
}
tested <- function(learner) PFI(learner, statistical_test = "ttest")
settings <- list(
  "PFI, `lm`, correlated 0.9" = list(tested, linear, correlated),
  "CFI, `lm`, correlated 0.9" = list(CFI, linear, correlated),
  "LOCO, `lm`, correlated 0.9" = list(LOCO, linear, correlated),
  "CFI, ranger, correlated 0.9" = list(CFI, forest, correlated),
  "LOCO, ranger, correlated 0.9" = list(LOCO, forest, correlated),
  "CFI, ranger, null = x1^2 + noise" = list(CFI, forest, curved)
)
report("Rejections at 5% with a dependent null feature, 400 samples", settings, function(setting) {
  rejected <- replicate(400, {
    importance(fit(setting[[1]](setting[[2]]), setting[[3]](), "y"), setting[[3]](), "y")$p_value <
      0.05
  })
  percent(rowMeans(rejected)[c(2, 1, 3)], c("Null", "Its real partner", "Independent real"))
})

report(
  "fdr_selection() at 10% on CFI: 50 features, 10 real, 200 samples",
  list("Correlated 0.5" = 0.5, "Correlated 0.8" = 0.8),
  function(rho) {
    fresh <- function() draw(500, rep(c(1, 0), c(10, 40)), 50, rho)
    selected <- replicate(
      200,
      fdr_selection(importance(fit(CFI(linear), fresh(), "y"), fresh(), "y"), 0.1)
    )
    false_share <- colSums(selected[-(1:10), ]) / pmax(1, colSums(selected))
    percent(c(mean(false_share), mean(selected[1:10, ])), c("False discovery rate", "Power"))
  }
)
