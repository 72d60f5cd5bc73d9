# How often the tests find a feature that does add something.

report("Weak features found at 5%: default test / t-test", learners, function(learner) {
  # x1 is correlated 0.9 with the null x2, and x3 is independent.
  draw <- function() gaussian_data(500, c(0.35, 0, 0.15, 1), correlated = 2)
  found <- replicate(samples, {
    train <- draw()
    test <- draw()
    sapply(list(CFI, LOCO), function(method) {
      fitted <- fit(method(learner, features_groups = c("x1", "x3"), n_jobs = 1), train, "y")
      result <- importance(fitted, test, "y")
      rbind(result$p_value < 0.05, result$importance / result$std_error > qt(0.95, 499))
    })
  })
  means <- matrix(rowMeans(found, dims = 2), 2)
  setNames(
    paste(percent(means[1, ], NULL), "/", percent(means[2, ], NULL)),
    paste(rep(c("CFI", "LOCO"), each = 2), c("correlated", "independent"))
  )
})

report(
  "`fdr_selection()` at 10%: CFI, `lm`, 10 real among 50",
  list("Correlated 0.5" = 0.5, "Correlated 0.8" = 0.8),
  function(rho) {
    draw <- function() gaussian_data(500, rep(c(1, 0), c(10, 40)), 50, rho)
    run <- function() importance(fit(CFI(linear, n_jobs = 1), draw(), "y"), draw(), "y")
    selected <- replicate(samples, fdr_selection(run(), 0.1))
    false_share <- colSums(selected[-(1:10), ]) / pmax(1, colSums(selected))
    percent(c(mean(false_share), mean(selected[1:10, ])), c("False discovery rate", "Power"))
  }
)

lasso <- function(X, y) glmnet::glmnet(X, y, lambda = 0.2)
splits <- list(
  "One split in halves" = function(X, y) {
    fitted <- fit(CFI(lasso, n_permutations = 10), X[1:150, ], y[1:150])
    importance(fitted, X[151:300, ], y[151:300])
  },
  "Five folds" = function(X, y) cfi_importance(lasso, X, y, n_permutations = 10)
)
report(
  "8 real among 1,000 correlated 0.5, 300 rows, lasso, 10% false discoveries",
  splits,
  function(run) {
    selected <- replicate(samples, {
      data <- gaussian_data(300, rep(c(0.7, 0), c(8, 992)), 1000, 0.5)
      fdr_selection(run(as.matrix(data[1:1000]), data$y), 0.1)
    })
    false_share <- colSums(selected[-(1:8), ]) / pmax(1, colSums(selected))
    c(
      Found = round(mean(colSums(selected[1:8, ])), 1),
      percent(mean(false_share), "False discovery rate")
    )
  }
)
