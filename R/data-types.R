# Gives columns the types and levels that the model was trained on.
# A prototype is a vector of length zero. A factor without levels stands for a
# categorical column whose labels the model did not keep.

# The prototypes of the columns of `X`, for `fit()` to record.
record_columns <- function(X) {
  names <- column_names(X)
  if (!is.data.frame(X)) {
    return(stats::setNames(vector("list", length(names)), names))
  }
  stats::setNames(
    lapply(frame_columns(X), function(values) {
      values <- unlabel(values)
      if (is.character(values) && is.null(dim(values))) {
        values <- factor(values)
      }
      vctrs::vec_slice(values, 0L)
    }),
    names
  )
}

# `inputs` is what the adapter declares, and `recorded` what `fit()` saw.
conform_columns <- function(data, inputs, recorded) {
  names <- names(data)
  own <- inputs$prototypes[match(names, names(inputs$prototypes))]
  seen <- recorded[match(names, names(recorded))]
  columns <- frame_columns(data)
  for (position in seq_along(columns)) {
    prototype <- own[[position]] %||% seen[[position]]
    if (inputs$container == "matrix") {
      prototype <- numeric()
    } else if (is.factor(prototype) && nlevels(prototype) == 0) {
      levels <- levels(seen[[position]]) %||% assumed_levels(columns[[position]], names[position])
      prototype <- factor(levels = levels, ordered = is.ordered(prototype))
    }
    columns[[position]] <- conform(
      columns[[position]],
      prototype,
      names[position],
      inputs$new_levels
    )
  }
  vctrs::new_data_frame(columns, n = nrow(data))
}

assumed_levels <- function(values, name) {
  levels <- levels(as.factor(unlabel(values)))
  if (!is.ordered(values) && (!is.factor(values) || is.unsorted(levels))) {
    inform_pfi(
      "levels",
      "The model keeps no labels for {.field {name}}, so they are taken to be {.val {levels}}, in
       that order.",
      i = "If training had other levels, call {.fn fit} on the training data first."
    )
  }
  levels
}

# The plain values behind a column from haven or bit64.
unlabel <- function(values) {
  if (inherits(values, "haven_labelled")) {
    return(replace(as.vector(unclass(values)), is.na(values), NA))
  }
  if (inherits(values, "integer64")) as.double(values) else values
}

# A column's values as text, using haven's value labels if `levels` knows those better.
as_labels <- function(values, levels) {
  text <- as.character(unlabel(values))
  labels <- attr(values, "labels", exact = TRUE)
  if (!is.null(labels) && !all(text %in% c(levels, NA))) {
    named <- names(labels)[match(text, as.character(labels))]
    text[!is.na(named)] <- named[!is.na(named)]
  }
  text
}

conform <- function(values, prototype, name, allow_new = FALSE) {
  if (is.factor(prototype)) {
    return(conform_factor(values, prototype, name, allow_new))
  }
  values <- unlabel(values)
  if (is.null(prototype) || !is.null(dim(values)) || identical(class(values), class(prototype))) {
    return(values)
  }
  converted <- convert_like(values, prototype)
  if (identical(converted, values)) {
    return(values)
  }
  lost <- is.na(converted) & !is.na(values) & !trimws(values) %in% c("", "NA")
  if (any(lost)) {
    stop_pfi(
      "column",
      "The model needs {.field {name}} as {.cls {class(prototype)[1]}}, but it is
       {.cls {class(values)[1]}} and holds {.val {format(values[lost][1])}}."
    )
  }
  converted
}

# `values` in the type of `prototype`, with NA for what has no such reading.
convert_like <- function(values, prototype) {
  if (is.factor(values)) {
    values <- as.character(values)
  }
  if (is.logical(prototype)) {
    if (is.numeric(values)) c(FALSE, TRUE)[match(values, 0:1)] else as.logical(values)
  } else if (is.numeric(prototype)) {
    if (is.numeric(values)) values else suppressWarnings(as.double(values))
  } else if (inherits(prototype, "Date")) {
    as.Date(if (is.character(values)) values else format(values), format = "%Y-%m-%d")
  } else if (inherits(prototype, "POSIXct") && !inherits(values, "POSIXct")) {
    as.POSIXct(
      replace(as.character(values), values %in% "", NA),
      tz = attr(prototype, "tzone")[1] %||% "",
      optional = TRUE
    )
  } else if (is.character(prototype)) {
    as.character(values)
  } else {
    values
  }
}

conform_factor <- function(values, prototype, name, allow_new) {
  levels <- levels(prototype)
  if (is.factor(values)) {
    labels <- levels(values)
    codes <- as.integer(values)
  } else {
    text <- as_labels(values, levels)
    labels <- unique(text)
    codes <- match(text, labels)
  }
  # read.csv() gives a blank where readr gives NA.
  unseen <- setdiff(labels[tabulate(codes, length(labels)) > 0], c(levels, NA, ""))
  if (length(unseen) > 0 && !allow_new) {
    stop_pfi(
      "column",
      "Column {.field {name}} has {cli::qty(unseen)}level{?s} {.val {unseen}}, which the model
       never saw.",
      i = "It knows {.val {levels}}."
    )
  }
  levels <- c(levels, unseen)
  vctrs::new_factor(
    match(labels, levels)[codes],
    levels,
    class = if (is.ordered(prototype)) "ordered" else character()
  )
}
