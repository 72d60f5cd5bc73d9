# Signals an error of classes `pfi_error_<kind>` and `pfi_error`.
# `...` holds the lines, as cli templates: users' text must only enter them through `{}`.
stop_pfi <- function(kind, ..., parent = NULL, .envir = parent.frame()) {
  classes <- c(paste0("pfi_error_", kind), "pfi_error")
  cli::cli_abort(c(...), class = classes, parent = parent, call = user_call(), .envir = .envir)
}

# Signals a message of classes `pfi_message_<kind>` and `pfi_message`.
inform_pfi <- function(kind, ..., .envir = parent.frame()) {
  classes <- c(paste0("pfi_message_", kind), "pfi_message")
  cli::cli_inform(c(...), class = classes, .envir = .envir)
}

# The innermost call to an exported function, for errors to blame.
user_call <- function() {
  exports <- getNamespaceExports("pfi")
  Find(function(call) rlang::is_call(call, exports), sys.calls(), right = TRUE)
}

# The standard error for an argument: its name, what was `expected` and the `value` that arrived.
stop_argument <- function(arg, expected, value) {
  stop_pfi("argument", "{.arg {arg}} must be {expected}, not {describe(value)}.")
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
