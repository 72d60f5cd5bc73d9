# Matches a column's labels to the levels that a model knows.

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
  if (has_value_labels(values) && !all(text %in% c(levels, NA))) value_labels(values) else text
}

has_value_labels <- function(values) {
  !is.null(attr(values, "labels", exact = TRUE))
}

# haven's label for each value, or the value itself where it has none.
value_labels <- function(values) {
  text <- as.character(unlabel(values))
  labels <- attr(values, "labels", exact = TRUE)
  named <- names(labels)[match(text, as.character(labels))]
  replace(text, !is.na(named), named[!is.na(named)])
}

# Stata and SPSS number a factor's levels from 1, and the levels may be such numbers themselves.
refuse_two_readings <- function(values, levels, name) {
  if (!has_value_labels(values)) {
    return(invisible())
  }
  values <- vctrs::vec_unique(values)
  codes <- as.character(unlabel(values))
  labels <- value_labels(values)
  if (all(c(codes, labels) %in% c(levels, NA)) && !identical(codes, labels)) {
    stop_labelled(name)
  }
}

stop_labelled <- function(name) {
  stop_pfi(
    "column",
    "{.field {name}} is {.cls haven_labelled}: was the model trained on its labels, or its codes?",
    i = "Use {.fn haven::as_factor} for the labels, or {.fn haven::zap_labels} for the codes."
  )
}

# Levels that the model never saw are added if it can `predict_new` ones. `is_feature` says that
# they are worth checking and reporting.
conform_factor <- function(values, prototype, name, predict_new = FALSE, is_feature = TRUE) {
  levels <- levels(prototype)
  if (is.factor(values)) {
    labels <- levels(values)
    codes <- as.integer(values)
  } else {
    refuse_two_readings(values, levels, name)
    text <- as_labels(values, levels)
    labels <- unique(text)
    codes <- match(text, labels)
  }
  counts <- tabulate(codes, length(labels))
  # read.csv() gives a blank where readr gives NA.
  is_unseen <- counts > 0 & !labels %in% c(levels, NA, "")
  present <- labels[counts > 0]
  if (is_feature && (anyNA(codes) || anyNA(present))) {
    refuse_lost_levels(present, levels, name)
  }
  if (any(is_unseen) && (is_feature || !predict_new)) {
    report_unseen(labels[is_unseen], sum(counts[is_unseen]), present, levels, name, predict_new)
  }
  levels <- c(levels, labels[is_unseen])
  vctrs::new_factor(
    match(labels, levels)[codes],
    levels,
    class = if (is.ordered(prototype)) "ordered" else character()
  )
}

# File readers take the labels "NA" and "" for missing values.
refuse_lost_levels <- function(present, levels, name) {
  lost <- setdiff(intersect(c("NA", ""), levels), present)
  if (length(lost) > 0) {
    stop_pfi(
      "column",
      "The model knows the level {.val {lost[1]}} of {.field {name}}, which is absent here while
       some values are missing.",
      i = "If a file reader turned one into the other, change its {.arg na} argument."
    )
  }
}

report_unseen <- function(unseen, rows, present, levels, name, predict_new) {
  twins <- levels[match(loose_labels(unseen), loose_labels(levels))]
  first <- match(FALSE, is.na(twins))
  if (!is.na(first)) {
    stop_pfi(
      "column",
      "Column {.field {name}} has {.val {printable(unseen[first])}} where the model knows
       {.val {printable(twins[first])}}.",
      i = "They differ only in case, spaces, encoding or the form of a number: use the model's."
    )
  }
  unseen <- printable(unseen)
  if (!predict_new || !any(present %in% levels)) {
    stop_pfi(
      "column",
      "Column {.field {name}} has {cli::qty(unseen)}level{?s} {.val {unseen}}, which the model
       never saw.",
      i = "It knows {.val {printable(levels)}}."
    )
  }
  inform_pfi(
    "levels",
    "{.field {name}} has {length(unseen)} level{?s} that the model never saw, in {rows} row{?s}:
     {.val {unseen}}."
  )
}

# Labels that may be in any encoding, with what is not valid shown as bytes.
printable <- function(labels) {
  iconv(enc2utf8(labels), "UTF-8", "UTF-8", sub = "byte")
}

# Labels without what a trip through a file or a keyboard changes.
loose_labels <- function(labels) {
  text <- gsub("<[0-9a-f]{2}>", "\uFFFD", tolower(printable(labels)))
  text <- gsub("[[:space:]\u00A0\uFEFF]+", "", text)
  # An accented letter comes back as other letters, or as one with a combining mark.
  plain <- gsub("(.[\u0300-\u036F]|[^ -~])+", "?", text, perl = TRUE)
  numbers <- suppressWarnings(as.double(text))
  ifelse(!is.na(numbers), numbers, ifelse(grepl("[a-z]{2}", plain), plain, text))
}
