# Argument checks. Each takes the value and the argument's name, and errors or returns nothing.

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && !is.na(value)
}

is_whole <- function(value, lowest, highest) {
  is_number(value) && value == trunc(value) && value >= lowest && value <= highest
}

check_count <- function(value, arg, lowest = 1, highest = .Machine$integer.max) {
  if (!is_whole(value, lowest, highest)) {
    range <- paste("a whole number from", big_number(lowest), "to", big_number(highest))
    stop_argument(arg, range, value)
  }
}

check_between <- function(value, arg, lowest = 0, highest = 1) {
  if (!is_number(value) || value <= lowest || value >= highest) {
    stop_argument(arg, paste("a number between", lowest, "and", highest), value)
  }
}

check_flag <- function(value, arg) {
  if (!rlang::is_bool(value)) {
    stop_argument(arg, "TRUE or FALSE", value)
  }
}

# `also` names a further kind of value that the caller accepts.
check_choice <- function(value, arg, choices, also = NULL) {
  if (!rlang::is_string(value, choices)) {
    meant <- if (rlang::is_string(value)) near_miss(value, choices)
    stop_argument(
      arg,
      paste("one of", toString(c(dQuote(choices, FALSE), also))),
      value,
      i = if (!is.null(meant)) cli::format_inline("Did you mean {.val {meant}}?")
    )
  }
}

# Checks those of the named `values` that are not NULL.
check_optional <- function(values, is_valid, expected) {
  for (arg in names(values)) {
    if (!is.null(values[[arg]]) && !is_valid(values[[arg]])) {
      stop_argument(arg, paste(expected, "or NULL"), values[[arg]])
    }
  }
}

# Checks an argument that has to come from the function `maker`, whose name is also its class.
check_made_by <- function(value, arg, maker) {
  if (!inherits(value, paste0("pfi_", maker))) {
    stop_argument(arg, paste0("made by ", maker, "()"), value)
  }
}

# The one of `known` that `name` is most likely a slip for; NULL if none is close.
near_miss <- function(name, known) {
  sorted <- function(text) vapply(strsplit(text, ""), function(x) paste(sort(x), collapse = ""), "")
  distances <- drop(utils::adist(name, known, ignore.case = TRUE))
  # Swapped letters count as one slip.
  distances[sorted(known) == sorted(name)] <- 1
  distances[startsWith(known, name) & nchar(name) >= 4] <- 1
  if (any(distances <= nchar(name) / 3)) known[which.min(distances)]
}
