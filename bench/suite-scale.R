# Workers, memory and growth.

report("Two mirai daemons, in ms", list(nnet = on_friedman("nnet")), function(make) {
  run <- run_pfi(make(), engine = "predict")
  serial <- seconds(run, 4)
  mirai::daemons(2)
  on.exit(mirai::daemons(0))
  run()
  spread <- seconds(run, 4)
  c(pfi = milliseconds(spread), "Against one process" = times(serial / spread))
})

large <- list(
  "1,000,000 x 10, `lm` through `predict()`, 10 permutations" = function() {
    c(on_friedman("lm", 1e6, 10)(), list(arguments = list(engine = "predict", n_permutations = 10)))
  },
  "1,400 x 7,000, `X %*% b`, 1 permutation" = function() {
    product <- function(model, X) X %*% model
    new_case(
      runif(7000),
      friedman(1400, 7000, identity),
      product,
      arguments = list(method = product, n_permutations = 1)
    )
  },
  "1,400 x 7,000, glmnet" = function() {
    data <- friedman(1400, 7000, identity)
    new_case(glmnet::glmnet(data$X, data$y, lambda = 0.02), data, NULL)
  },
  "Sparse 100,000 x 10,000, glmnet" = function() {
    X <- Matrix::rsparsematrix(1e5, 1e4, 0.002)
    y <- as.vector(X %*% rnorm(1e4, sd = 1:1e4 <= 1000)) + rnorm(1e5)
    new_case(glmnet::glmnet(X, y, lambda = 0.005), list(X = X, y = y), NULL)
  },
  "1,000,000 x 50, xgboost" = function() c(on_friedman("xgboost", 1e6, 50)(), has_slice = TRUE)
)

report("Large jobs", large, function(make) {
  case <- make()
  # A new process, so that memory freed by earlier work cannot hide the peak.
  measured <- callr::r(
    function(case) {
      for (file in c("measure", "cases")) {
        source(file.path("bench", paste0(file, ".R")))
      }
      lapply(pfi::pfi_adapter(case$model)$packages, loadNamespace)
      took <- system.time(peak <- peak_mb(run_pfi(case)))[["elapsed"]]
      c(took, peak)
    },
    list(case)
  )
  alone <- if (isTRUE(case$has_slice)) predict_only(case)$seconds
  c(
    Seconds = signif(measured[1], 3),
    "Extra peak MB" = round(measured[2]),
    "Against predict only (extrapolated)" = if (is.null(alone)) "" else times(alone / measured[1])
  )
})

growing <- list(
  "xgboost" = list("xgboost"),
  "ranger" = list("ranger"),
  "`lm`" = list("lm"),
  "`lm` through `predict()`" = list("lm", engine = "predict")
)

report(
  "Time for ten times the size, from 2,000 x 20 and 50 permutations",
  growing,
  function(setting) {
    time <- function(..., n_permutations = 50) {
      case <- on_friedman(setting[[1]], ...)()
      seconds(run_pfi(case, engine = setting$engine %||% "auto", n_permutations = n_permutations))
    }
    base <- time()
    c(
      Rows = times(time(rows = 20000) / base),
      Features = times(time(columns = 200) / base),
      Permutations = times(time(n_permutations = 500) / base)
    )
  }
)

report(
  "Resident MB over repeated calls",
  list("Native, callback, failing and interrupted in turn" = NULL),
  function(unused) {
    case <- fitters$ranger(friedman(500), friedman(500), rounds = 10)
    stopping <- function(signal) function(model, X) if (nrow(X) > 500) signal() else X$x1
    calls <- list(
      run_pfi(case),
      run_pfi(case, method = function(model, X) X$x1),
      run_pfi(case, method = stopping(function() stop("failed"))),
      run_pfi(case, method = stopping(rlang::interrupt))
    )
    after <- function(count) {
      for (call in rep_len(calls, count)) {
        tryCatch(call(), error = identity, interrupt = identity)
      }
      gc()
      round(resident_mb())
    }
    c("After 100" = after(100), "After 1,100" = after(1000), "After 2,100" = after(1000))
  }
)
