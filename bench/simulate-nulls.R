# How often the tests reject a feature that adds nothing.

methods <- list(CFI = CFI, LOCO = LOCO)
cells <- as.vector(outer(names(learners), names(methods), function(a, b) paste(b, a)))

# What `summary` makes of each method's result with each learner, on one training and test sample.
each_cell <- function(train, test, summary, ...) {
  sapply(methods, function(method) {
    sapply(learners, function(learner) {
      summary(importance(fit(method(learner, n_jobs = 1, ...), train, "y"), test, "y"))
    })
  })
}

report("A null feature rejected at 5%", c(development_designs, fresh_designs), function(draw) {
  is_rejected <- function(result) result$p_value < 0.05
  rejected <- replicate(
    samples,
    each_cell(draw(500), draw(500), is_rejected, features_groups = "x3")
  )
  percent(rowMeans(rejected, dims = 2), cells)
})

report(
  "Real covariates: null features rejected at 5% / false discoveries at 10%",
  real_designs(),
  function(draw) {
    rates <- replicate(samples, {
      case <- draw()
      errors <- function(result) {
        selected <- fdr_selection(result, 0.1)
        c(
          mean(result$p_value[case$is_null] < 0.05),
          sum(selected[case$is_null]) / max(1, sum(selected))
        )
      }
      matrix(suppressMessages(each_cell(case$halves[[1]], case$halves[[2]], errors)), 2)
    })
    means <- rowMeans(rates, dims = 2)
    setNames(paste(percent(means[1, ], NULL), "/", percent(means[2, ], NULL)), cells)
  }
)

report("Pure noise rejected at 5% in one call, 200 rows", learners, function(learner) {
  rejected <- replicate(samples, {
    noise <- gaussian_data(200, c(0, 0, 0))
    run <- function(method, ...) mean(method(learner, noise, "y", n_jobs = 1, ...)$p_value < 0.05)
    c(run(pfi_importance, statistical_test = "ttest"), run(cfi_importance), run(loco_importance))
  })
  percent(rowMeans(rejected), c("PFI, t-test", "CFI", "LOCO"))
})
