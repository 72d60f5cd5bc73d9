# Gives a column the type of a prototype, but only where nothing is lost or guessed.

conform <- function(values, prototype, name, predict_new = FALSE) {
  if (is.factor(prototype)) {
    return(conform_factor(values, prototype, name, predict_new))
  }
  values <- unlabel(values)
  is_same <- identical(class(values), class(prototype)) &&
    !inherits(values, c("POSIXct", "difftime"))
  if (is.null(prototype) || !is.null(dim(values)) || is_same) {
    return(values)
  }
  if (is.character(prototype)) {
    return(as.character(values))
  }
  plain <- values
  if (is_text_like(values)) {
    plain <- replace(as.character(values), values %in% c("", "NA"), NA)
  }
  converted <- convert_like(plain, prototype, name)
  lost <- if (anyNA(converted)) which(is.na(converted) & !is.na(plain))
  if (length(lost) > 0) {
    stop_pfi(
      "column",
      "The model needs {.field {name}} as {.cls {class(prototype)[1]}}, but it is
       {.cls {class(values)[1]}} and holds {.val {printable(format(plain[lost[1]]))}}."
    )
  }
  converted
}

# `values` in the type of `prototype`, with NA for what has no certain reading.
convert_like <- function(values, prototype, name) {
  if (inherits(prototype, "Date")) {
    as_date(values)
  } else if (inherits(prototype, "POSIXct")) {
    as_time(values, attr(prototype, "tzone")[1] %||% "", name)
  } else if (inherits(prototype, "difftime")) {
    # A bare number has no unit.
    amounts <- if (inherits(values, "difftime")) as.double(values, units = units(prototype))
    structure(
      amounts %||% rep(NA_real_, length(values)),
      units = units(prototype),
      class = class(prototype)
    )
  } else if (is.logical(prototype)) {
    if (is.numeric(values)) c(FALSE, TRUE)[match(values, 0:1)] else as.logical(values)
  } else if (is.numeric(prototype) && !is.numeric(values) && is.atomic(values)) {
    suppressWarnings(as.double(values))
  } else {
    values
  }
}

# ISO 8601 without a zone. `strptime()` alone would read "31-01-2020" as the year 31.
date_pattern <- "^[0-9]{4}-[0-9]{2}-[0-9]{2}( 00:00:00)?$"
time_pattern <- "^[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?)?$"

clock_time <- function(times, ...) {
  format(times, "%Y-%m-%d %H:%M:%S", ...)
}

# `values` as text that matches `pattern`, or else NA.
iso_text <- function(values, pattern) {
  text <- if (inherits(values, "POSIXct")) clock_time(values) else as.character(values)
  replace(text, !grepl(pattern, text), NA)
}

as_date <- function(values) {
  if (inherits(values, "Date")) {
    .Date(as.double(values))
  } else {
    as.Date(iso_text(values, date_pattern), "%Y-%m-%d")
  }
}

as_time <- function(values, zone, name) {
  if (!inherits(values, "POSIXct")) {
    # The format reads no further than the seconds, so this gives a bare date its midnight.
    text <- paste(iso_text(values, time_pattern), "00:00:00")
    times <- as.POSIXct(text, zone, format = "%Y-%m-%d %H:%M:%OS")
    # When the clocks go back an hour comes twice, and when they go forward one never comes.
    read <- clock_time(times)
    is_twice <- read == clock_time(times + 3600) | read == clock_time(times - 3600)
    return(replace(times, which(is_twice | !startsWith(text, read)), NA))
  }
  # File readers label a time as UTC whether or not the file gave a zone.
  is_from_file <- identical(attr(values, "tzone"), "UTC") && zone != "UTC"
  if (is_from_file && !identical(clock_time(values), clock_time(values, tz = zone))) {
    stop_pfi(
      "column",
      "{.field {name}} is {.cls POSIXct} in UTC, but the model was trained on another time zone: are
       these its clock times, or the same instants?",
      i = "Give it the training zone, as {.code as.POSIXct(x, tz = )} does for the same instants."
    )
  }
  .POSIXct(as.double(values), zone)
}
