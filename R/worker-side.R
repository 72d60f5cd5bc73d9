# What runs on a mirai daemon.

# The set-ups of the calls under way, by key.
worker <- list2env(list(runners = list()))

# Returns the answer to the set-up's probe.
install_runner <- function(setup) {
  worker$runners[[setup$key]] <- setup
  local_worker(setup)
  run_probe(setup$probe)
}

# The probe's `value`, or the text of its `error`.
run_probe <- function(probe) {
  withr::local_preserve_seed()
  tryCatch(
    list(
      value = suppressMessages(suppressWarnings(do.call(probe$run, probe$arguments, quote = TRUE)))
    ),
    error = function(error) {
      if (is_time_limit(error)) stop(error) else list(error = conditionMessage(error))
    }
  )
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
  rlang::local_bindings(!!!setup$needs$globals, .env = globalenv(), .frame = frame)
  rlang::local_bindings(is_worker = TRUE, .env = process, .frame = frame)
  rlang::local_options(
    !!!setup$options,
    ranger.num.threads = 1,
    rf.cores = 1,
    cli.progress_show_after = Inf,
    .frame = frame
  )
  one_thread <- function(get, set) {
    before <- get()
    set(1)
    withr::defer(set(before), frame)
  }
  if (isNamespaceLoaded("lightgbm") && "setLGBMthreads" %in% getNamespaceExports("lightgbm")) {
    one_thread(lightgbm::getLGBMthreads, lightgbm::setLGBMthreads)
  }
  if (isNamespaceLoaded("xgboost") && "nthread" %in% names(xgboost::xgb.get.config())) {
    one_thread(function() xgboost::xgb.get.config()$nthread, function(count) {
      xgboost::xgb.set.config(nthread = count)
    })
  }
  if (isNamespaceLoaded("data.table")) {
    one_thread(data.table::getDTthreads, data.table::setDTthreads)
  }
}
