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
  # A column such as an identifier is not scored, and may well be all new.
  is_feature <- is.null(inputs$features) | names %in% inputs$features
  for (position in seq_along(columns)) {
    values <- columns[[position]]
    name <- names[position]
    prototype <- best_prototype(
      own[[position]],
      seen[[position]],
      inputs$container,
      is.character(values)
    )
    if (is_feature[position] && !counts_time(prototype) && !is.factor(prototype)) {
      assume_time(values, name)
    }
    columns[[position]] <- if (is.factor(prototype) && nlevels(prototype) == 0) {
      assume_levels(values, prototype, name)
    } else if (is.factor(prototype)) {
      predict_new <- attr(prototype, "new_levels") %||% inputs$new_levels
      matched <- conform_factor(values, prototype, name, predict_new, is_feature[position])
      if (isTRUE(attr(prototype, "is_text"))) as.character(matched) else matched
    } else if (isTRUE(attr(prototype, "was_time"))) {
      require_time(values, name)
    } else {
      if (is.numeric(prototype) && inputs$container != "data.frame") {
        refuse_labels(values, name)
      }
      conform(values, prototype, name)
    }
  }
  vctrs::new_data_frame(columns, n = nrow(data))
}

# What `fit()` saw fills in where the model itself knows less. A prototype's attribute `if_text` may
# give another one, for a column that turns out to be text.
best_prototype <- function(own, seen, container, is_text) {
  if (!is.null(attr(own, "if_text")) && (if (is.null(seen)) is_text else is.factor(seen))) {
    own <- attr(own, "if_text")() %||% own
  }
  if (container == "matrix") {
    own <- numeric()
  }
  if (is.character(own) && is.factor(seen)) {
    # The model asks only for text, so it may well take new labels.
    return(structure(text_prototype(levels(seen)), new_levels = TRUE))
  }
  if (is.factor(own) && nlevels(own) == 0 && is.factor(seen)) {
    return(factor_prototype(levels(seen), is.ordered(own)))
  }
  is_vague <- is.numeric(own) || is.factor(own) && nlevels(own) == 0
  if (counts_time(seen) && is_vague) seen else own %||% seen
}

counts_time <- function(values) {
  inherits(values, c("Date", "POSIXct", "difftime"))
}

# For a model that kept no unit or zone. A file may have changed either.
assume_time <- function(values, name) {
  if (inherits(values, "Date")) {
    assume("{name} was {.cls Date} in training.")
  } else if (inherits(values, "difftime")) {
    assume("{name} was in {units(values)} in training.")
  } else if (inherits(values, "POSIXct")) {
    assume("{name} was {.cls POSIXct} in training, and its times here are in {zone_name(values)}.")
  }
}

zone_name <- function(times) {
  c(setdiff(attr(times, "tzone")[1], ""), "local time")[1]
}

# For a model that knows only that a column was a date, a time or a duration. The class stays on,
# as libraries check for it.
require_time <- function(values, name) {
  if (is.numeric(values) || is_categorical(values)) {
    stop_pfi(
      "column",
      "The model needs {.field {name}} as {.cls Date}, {.cls POSIXct} or {.cls difftime}, and does
       not record which, but it is {.cls {class(values)[1]}}.",
      i = "Give it the type that it had in training, or call {.fn fit} on the training data."
    )
  }
  values
}

# A model that takes numbers may have been given a factor's codes or its labels.
refuse_labels <- function(values, name) {
  if (is.factor(values) && !identical(levels(values), as.character(seq_len(nlevels(values))))) {
    stop_pfi(
      "column",
      "The model takes {.field {name}} as {.cls numeric}, but it is {.cls factor}: its labels, or
       its codes?",
      i = "Convert it as it was for training."
    )
  }
}

# For a model that reads codes and kept no labels; see `unlabelled_prototype()`.
assume_levels <- function(values, prototype, name) {
  if (isTRUE(attr(prototype, "is_text"))) {
    return(if (has_value_labels(values)) stop_labelled(name) else as.character(unlabel(values)))
  }
  hint <- "Give it as a factor with the training levels, or call {.fn fit} on the training data."
  if (isTRUE(attr(prototype, "was_text"))) {
    values <- factor(as.character(unlabel(values)), exclude = c(NA, ""))
  }
  if (!is.factor(values)) {
    stop_pfi(
      "column",
      "The model keeps no labels for {.field {name}}, which is {.cls {class(values)[1]}} here and
       was {.cls factor} in training.",
      i = hint
    )
  }
  used <- (attr(prototype, "count_used") %||% function() 0)()
  # A missing value can take a side of a split, as a level does.
  if (used > nlevels(values) + anyNA(values)) {
    stop_pfi(
      "column",
      "The model splits {.field {name}} on {used} levels, but it has only {nlevels(values)}.",
      i = hint
    )
  }
  assume("the levels of {name} were {.val {levels(values)}} in training, in that order.")
  factor(values, levels(values), ordered = is.ordered(prototype))
}

# The prototype of a categorical column whose labels the model did not keep. `count_used()` gives
# how many levels its splits need, and `was_text` says that it sorted text to number them.
unlabelled_prototype <- function(count_used, ordered = FALSE, was_text = FALSE) {
  structure(factor_prototype(NULL, ordered), count_used = count_used, was_text = was_text)
}

# The prototype of a column that stays text, but whose `levels` the model knows. Without
# any, those that `fit()` saw make it a factor.
text_prototype <- function(levels) {
  structure(factor_prototype(levels), is_text = TRUE)
}

# A wrapper's `prototypes`, with the `levels` that something inside it knows for those of text.
with_text_levels <- function(prototypes, levels) {
  known <- names(Filter(function(labels) is.character(labels) && length(labels) > 0, levels))
  names <- intersect(names(Filter(is.character, prototypes)), known)
  replace(prototypes, names, lapply(levels[names], text_prototype))
}
