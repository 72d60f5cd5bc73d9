# Recognises a model's training rows among the rows that are scored.

# A few columns of `X`, those at positions `first` among them, to know its rows by.
row_record <- function(X, y = NULL, first = NULL) {
  positions <- unique(c(first, spread(ncol(X), 30)))
  list(columns = stats::setNames(columns_at(X, positions), column_names(X)[positions]), y = y)
}

# Whether more rows of `X` and `y` are in the `record` than chance would put there; NA if the record
# cannot tell. Its `columns` are matched by name, and `X` or `y` may be NULL.
holds_rows <- function(record, X, y = NULL) {
  names <- if (length(record$columns) > 0 && !is.null(X)) column_names(X)
  positions <- match(names(record$columns), names)
  pairs <- Map(
    list,
    c(list(record$y), record$columns[!is.na(positions)]),
    c(list(y), if (!all(is.na(positions))) columns_at(X, positions[!is.na(positions)]))
  )
  pairs <- Filter(are_comparable, unname(pairs))
  if (length(pairs) == 0) {
    return(NA)
  }
  keys <- function(side, rows = TRUE) {
    columns <- lapply(pairs, function(pair) row_keys(pair[[side]][rows]))
    vctrs::new_data_frame(stats::setNames(columns, seq_along(columns)))
  }
  sizes <- lengths(pairs[[1]])
  probes <- spread(sizes[2], 200)
  # New rows nearly always fail on one of the first columns.
  candidates <- seq_len(sizes[1])
  for (pair in pairs) {
    candidates <- candidates[row_keys(pair[[1]][candidates]) %in% row_keys(pair[[2]][probes])]
    if (length(candidates) == 0) {
      return(FALSE)
    }
  }
  seen <- keys(1)
  found <- sum(vctrs::vec_in(unique(keys(2, probes)), seen))
  # A new row is in the record about as often as a recorded row has a twin there.
  chance <- min(1, mean(vctrs::vec_duplicate_detect(seen)) + 1 / sizes[1])
  if (stats::pbinom(found - 1, length(probes), chance, lower.tail = FALSE) < 1e-6) {
    return(TRUE)
  }
  # Two samples of a few classes often hold as many of each, so there the order must agree too.
  arrange <- if (vctrs::vec_unique_count(seen) > 10) vctrs::vec_sort else identity
  if (sizes[1] == sizes[2] && identical(arrange(seen), arrange(keys(2)))) {
    return(TRUE)
  }
  if (chance < 0.5) FALSE else NA
}

is_text_like <- function(values) is.factor(values) || is.character(values)

are_comparable <- function(pair) {
  is_plain <- function(values) {
    length(values) > 0 && is.atomic(values) && is.null(dim(values)) && !is.complex(values)
  }
  is_plain(pair[[1]]) && is_plain(pair[[2]]) && is_text_like(pair[[1]]) == is_text_like(pair[[2]])
}

# Numbers are rounded, as they may have been through a file.
row_keys <- function(values) {
  if (is_text_like(values)) as.character(values) else signif(as.double(unclass(values)), 10)
}
