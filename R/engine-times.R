# A forest or a matrix model reads a date as days and a time as seconds, and does not record which
# it was trained on. So a column of either is also tried as the other, and refused if the model
# plainly makes more sense of that.
check_time_units <- function(model, scoring, X, view) {
  if (!is.null(model$method) || !is.data.frame(X)) {
    return(invisible())
  }
  known <- c(model$adapter$inputs$prototypes, model$recorded)
  given <- .subset(X, view$source[view$inputs])
  for (position in which(vapply(given, is_time, logical(1)))) {
    name <- names(view$inputs)[position]
    types <- if (inherits(given[[position]], "Date")) c("Date", "POSIXct") else c("POSIXct", "Date")
    is_known <- any(vapply(known[names(known) == name], is_time, logical(1)))
    if (
      !is_known && prefers_other_unit(scoring, view, view$inputs[[position]], types[1] == "Date")
    ) {
      stop_pfi(
        "column",
        "{.field {name}} is {.cls {types[1]}}, but the model behaves as if it was trained on
         {.cls {types[2]}}.",
        i = "Give it the type that it had in training."
      )
    }
  }
}

is_time <- function(values) {
  inherits(values, c("Date", "POSIXct"))
}

prefers_other_unit <- function(scoring, view, column, is_date) {
  predict_with <- function(values) {
    data <- view$data
    data[[column]] <- values
    changed <- refill_view(view, data, seq_along(values))
    try_quietly(encode_prediction(predict_view(scoring$predictor, changed), scoring$target))
  }
  is_read <- function(values, prediction) !isTRUE(all.equal(prediction, predict_with(rev(values))))
  given <- view$data[[column]]
  other <- as.double(given) * if (is_date) 86400 else 1 / 86400
  if (is_time(given)) {
    other <- if (is_date) .POSIXct(other, "UTC") else .Date(other)
  }
  as_other <- predict_with(other)
  if (is.null(as_other) || !all(is.finite(as_other))) {
    return(FALSE)
  }
  is_bad <- function(prediction) !is.null(baseline_fault(scoring$target, prediction, TRUE))
  (is_read(other, as_other) && !is_read(given, scoring$baseline)) ||
    (is_bad(scoring$baseline) && !is_bad(as_other))
}
