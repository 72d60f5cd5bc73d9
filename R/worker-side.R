# What runs on a mirai daemon, and what the user's code needs in order to run there.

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
  rlang::local_bindings(!!!setup$needs$globals, .env = globalenv(), .frame = frame)
  rlang::local_bindings(active = TRUE, .env = worker, .frame = frame)
  rlang::local_options(
    !!!setup$options,
    ranger.num.threads = 1,
    cli.progress_show_after = Inf,
    .frame = frame
  )
  if (isNamespaceLoaded("lightgbm")) {
    lightgbm::setLGBMthreads(1)
  }
  if (isNamespaceLoaded("xgboost")) {
    xgboost::xgb.set.config(nthread = 1)
  }
  if (isNamespaceLoaded("data.table")) data.table::setDTthreads(1)
}

# The user's functions, formulas and models in a method `object`, and its `adapter`'s packages.
user_code <- function(object, adapter = NULL) {
  list(
    parts = c(
      object[c("learner", "method")],
      object$loss,
      object$sampler_learners,
      if (!is.null(adapter)) {
        c(adapter[method_names], list(try_quietly(stats::formula(object$estimator))))
      }
    ),
    classes = c(class(object$estimator), class(object$learner)),
    packages = adapter$packages,
    attached = adapter$attached
  )
}

# The `globals` that `code` names, and the `packages` to load and to have `attached` for it.
code_needs <- function(code) {
  methods <- list()
  for (class in code$classes) {
    methods[[paste0("predict.", class)]] <- utils::getS3method("predict", class, TRUE, globalenv())
  }
  homes <- lapply(methods, function(method) topenv(environment(method)))
  is_own <- !vapply(homes, isNamespace, logical(1))
  globals <- methods[is_own]
  names <- character()
  unread <- c(code$parts, globals)
  while (length(unread) > 0) {
    found <- setdiff(unlist(lapply(unread, names_used)), names)
    names <- c(names, found)
    unread <- mget(intersect(as.character(found), names(globalenv())), globalenv())
    globals <- c(globals, unread)
  }
  attached <- Filter(function(package) any(names %in% names(rlang::pkg_env(package))), .packages())
  list(
    globals = globals,
    attached = c(attached, code$attached),
    packages = c(code$packages, attached, vapply(homes[!is_own], getNamespaceName, ""))
  )
}

# The names that a formula or one of the user's functions may look up, and those of its helpers.
names_used <- function(part, seen = list()) {
  if (is.language(part)) {
    return(all.names(part))
  }
  if (
    !rlang::is_closure(part) ||
      isNamespace(topenv(environment(part))) ||
      rlang::has_length(Filter(function(one) identical(one, part), seen))
  ) {
    return(NULL)
  }
  names <- setdiff(
    c(all.names(body(part)), unlist(lapply(formals(part), all.names))),
    names(formals(part))
  )
  helpers <- if (!identical(environment(part), globalenv())) {
    mget(names, environment(part), "function", ifnotfound = list(NULL), inherits = TRUE)
  }
  c(names, unlist(lapply(helpers, names_used, c(seen, part))))
}
