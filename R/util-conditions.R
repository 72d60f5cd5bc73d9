# Signals an error of classes `pfi_error_<kind>` and `pfi_error`.
# `...` holds the lines, as cli templates: users' text must only enter them through `{}`.
stop_pfi <- function(kind, ..., parent = NULL, .envir = parent.frame()) {
  classes <- c(paste0("pfi_error_", kind), "pfi_error")
  cli::cli_abort(c(...), class = classes, parent = parent, call = user_frame(), .envir = .envir)
}

# Signals a warning of classes `pfi_warning_<kind>` and `pfi_warning`.
warn_pfi <- function(kind, ..., .envir = parent.frame()) {
  classes <- c(paste0("pfi_warning_", kind), "pfi_warning")
  cli::cli_warn(c(...), class = classes, .envir = .envir)
}

# Signals a message of classes `pfi_message_<kind>` and `pfi_message`.
inform_pfi <- function(kind, ..., .envir = parent.frame()) {
  classes <- c(paste0("pfi_message_", kind), "pfi_message")
  cli::cli_inform(c(...), class = classes, .envir = .envir)
}

# The frame of the call that the user typed: the innermost one into pfi from outside it.
user_frame <- function() {
  namespace <- topenv()
  methods <- getNamespaceInfo(namespace, "S3methods")
  is_public <- !methods[, 1] %in%
    c(setdiff(names(namespace), getNamespaceExports(namespace)), "pfi_adapter")
  names <- c(
    getNamespaceExports(namespace),
    paste(methods[, 1], methods[, 2], sep = ".")[is_public]
  )
  doors <- mget(names, namespace, inherits = TRUE)
  is_door <- function(frame) any(vapply(doors, identical, TRUE, sys.function(frame)))
  is_ours <- function(frame) {
    frame > 0 && identical(topenv(environment(sys.function(frame)), NULL), namespace)
  }
  callers <- sys.parents()
  entered <- Filter(is_door, seq_along(callers))
  typed <- Find(function(frame) !is_ours(callers[frame]), entered, right = TRUE)
  if (length(entered) > 0) sys.frame(typed %||% entered[1])
}

# The standard error for an argument: its name, what was `expected` and the `value` that arrived.
stop_argument <- function(arg, expected, value, i = NULL) {
  hint <- i
  stop_pfi(
    "argument",
    "{.arg {arg}} must be {expected}, not {describe(value)}.",
    i = if (!is.null(hint)) "{hint}"
  )
}

# Any R value in a few words.
describe <- function(value) {
  if (is.null(value) || (is.atomic(value) && length(value) == 1 && is.null(attributes(value)))) {
    return(deparse1(value, control = NULL))
  }
  if (length(dim(value)) > 1) {
    return(paste("a", paste(dim(value), collapse = " x "), class(value)[1]))
  }
  if (is.atomic(value)) {
    return(paste0("<", class(value)[1], "> of length ", length(value)))
  }
  paste0("an object of class <", class(value)[1], ">")
}

# A count with thousands marks.
big_number <- function(count) {
  formatC(count, format = "f", digits = 0, big.mark = ",")
}

# The value of `code`, or NULL if it fails. For trials whose failure is itself the answer.
try_quietly <- function(code) {
  tryCatch(suppressMessages(suppressWarnings(code)), error = function(error) {
    if (inherits(error, "pfi_error_prediction") || is_time_limit(error)) stop(error)
  })
}

# setTimeLimit() signals a plain error, and only once.
is_time_limit <- function(error) {
  reached <- c("reached elapsed time limit", "reached CPU time limit")
  conditionMessage(error)[1] %in% gettext(reached, domain = "R")
}

# The value of `code`, which runs a library's or the user's code. An error there gains the lines
# in `...`, unless it is already one of ours.
with_context <- function(code, kind, ..., .envir = parent.frame()) {
  force(.envir)
  withCallingHandlers(code, error = function(error) {
    if (!inherits(error, c("pfi_error", "pfi_declined")) && !is_time_limit(error)) {
      stop_pfi(kind, ..., parent = error, .envir = .envir)
    }
  })
}

method_hint <- "Give {.code method = function(estimator, X)} to say how the model predicts."

# The value of `code`, with each kind of our warnings and each of our messages signalled once.
without_repeats <- function(code) {
  seen <- character()
  once <- function(key, restart) {
    if (key %in% seen) {
      tryInvokeRestart(restart)
    }
    seen <<- c(seen, key)
  }
  withCallingHandlers(
    code,
    pfi_warning = function(warning) once(class(warning)[1], "muffleWarning"),
    pfi_message = function(message) once(conditionMessage(message), "muffleMessage")
  )
}

# Says what had to be taken on trust, for the result to print. `text` is a cli template.
assume <- function(text, .envir = parent.frame()) {
  rlang::signal(cli::ansi_strip(cli::format_inline(text, .envir = .envir)), "pfi_assumption")
}

# The `value` of `code`, and the `assumptions` that it made.
with_assumptions <- function(code) {
  made <- character()
  keep <- function(assumption) made <<- union(made, conditionMessage(assumption))
  value <- withCallingHandlers(code, pfi_assumption = keep)
  list(value = value, assumptions = made)
}
