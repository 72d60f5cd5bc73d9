# What runs on a mirai daemon.

# The set-ups of the calls under way, by key.
worker <- list2env(list(runners = list()))

install_runner <- function(setup) {
  worker$runners[[setup$key]] <- setup
  NULL
}

forget_runner <- function(key) {
  worker$runners[[key]] <- NULL
}

# Returns the task's `value` or `error`, with its warnings and messages as `conditions`.
run_task <- function(key, task) {
  setup <- worker$runners[[key]]
  if (is.null(setup)) {
    stop("it connected after the call began")
  }
  local_worker(setup)
  conditions <- list()
  keep <- function(restart) {
    function(condition) {
      conditions[[length(conditions) + 1]] <<- condition
      tryInvokeRestart(restart)
    }
  }
  outcome <- tryCatch(
    withCallingHandlers(
      list(value = built_runner(setup)(task)),
      warning = keep("muffleWarning"),
      message = keep("muffleMessage")
    ),
    error = function(error) list(error = error)
  )
  c(outcome, list(conditions = conditions))
}

built_runner <- function(setup) {
  if (is.null(setup$built)) {
    worker$runners[[setup$key]]$built <- do.call(setup$runner, setup$shared, quote = TRUE)
  }
  worker$runners[[setup$key]]$built
}

# Until `frame` exits, makes this process look like the user's and keeps libraries to one thread.
local_worker <- function(setup, frame = parent.frame()) {
  load_packages(NULL, rev(setup$needs$attached))
  rlang::local_bindings(
    !!!setup$needs$globals,
    !!!setup$needs$methods,
    .env = globalenv(),
    .frame = frame
  )
  rlang::local_bindings(is_worker = TRUE, .env = process, .frame = frame)
  rlang::local_options(
    !!!setup$options,
    ranger.num.threads = 1,
    cli.progress_show_after = Inf,
    .frame = frame
  )
  if (isNamespaceLoaded("lightgbm") && "setLGBMthreads" %in% getNamespaceExports("lightgbm")) {
    lightgbm::setLGBMthreads(1)
  }
  if (isNamespaceLoaded("xgboost") && "nthread" %in% names(xgboost::xgb.get.config())) {
    xgboost::xgb.set.config(nthread = 1)
  }
  if (isNamespaceLoaded("data.table")) data.table::setDTthreads(1)
}
