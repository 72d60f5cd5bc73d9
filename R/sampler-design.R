# Readies columns for the core's regressions of features on each other.

most_categories <- 100

# For each of `columns` (a named list): the `levels` that it is coded by, or if it is
# continuous its `range` and whether it holds `whole` numbers.
describe_columns <- function(columns) {
  Map(describe_column, columns, names(columns))
}

describe_column <- function(values, name) {
  if (!is.atomic(values) || !is.null(dim(values)) || is.complex(values)) {
    stop_pfi(
      "column",
      "Column {.field {name}} must be numbers or categories to be predicted from the others, not
       {describe(values)}."
    )
  }
  keys <- category_keys(values)
  # Numbers are categories if they take a handful of values, each of them often.
  few <- max(2, min(10, length(values) / 10))
  distinct <- function(values) sum(!is.na(unique(values)))
  if (is.character(keys) || (distinct(utils::head(keys, 50)) <= few && distinct(keys) <= few)) {
    return(list(levels = utils::head(vctrs::vec_count(keys)$key, most_categories)))
  }
  list(range = range(keys, finite = TRUE), whole = all(keys == trunc(keys), na.rm = TRUE))
}

# Plain values that are equal where the categories are, whatever their level order.
category_keys <- function(values) {
  if (is_text_like(values)) {
    as.character(values)
  } else {
    as.double(unclass(values))
  }
}

# `columns` as the core reads them. Without `bases`, it fits those.
core_design <- function(columns, descriptions, bases = NULL) {
  table <- Map(
    function(values, description) {
      keys <- category_keys(values)
      if (is.null(description$levels)) {
        suppressWarnings(as.double(keys))
      } else {
        match(keys, description$levels)
      }
    },
    unname(columns),
    descriptions
  )
  c(
    core_columns(new_table(table, seq_along(table))),
    list(
      rows = length(table[[1]]),
      bases = bases,
      categories = lengths(lapply(descriptions, `[[`, "levels"), use.names = FALSE)
    )
  )
}
