# Recognises a model's training rows among the rows that are scored.

# A few columns of `X`, those at positions `first` among them, to know its rows by.
row_record <- function(X, y = NULL, first = NULL) {
  positions <- unique(c(first, spread(ncol(X), 30)))
  list(columns = stats::setNames(columns_at(X, positions), column_names(X)[positions]), y = y)
}

# An adapter's `trained_on`, from a `check` that may give NULL, or fail on a fit that was trimmed.
training_check <- function(check) {
  function(estimator, X, y) {
    answer <- tryCatch(try_quietly(check(estimator, X, y)), pfi_error = function(error) NULL)
    if (rlang::is_bool(answer)) answer else NA
  }
}

# Whether more rows of `X` and `y` are in the `record` than chance would put there; NA if the record
# cannot tell. Its `columns` are matched by name, and `X` or `y` may be NULL.
holds_rows <- function(record, X, y = NULL) {
  outcome <- Filter(are_comparable, list(list(record$y, y)))
  # Before `X` is touched, which a wrapper has to process first.
  if (shares_no_row(outcome)) {
    return(FALSE)
  }
  names <- if (length(record$columns) > 0 && !is.null(X)) column_names(X)
  positions <- match(names(record$columns), names)
  known <- !is.na(positions)
  columns <- Map(list, unname(record$columns[known]), columns_at(X, positions[known]))
  pairs <- c(outcome, Filter(are_comparable, columns))
  if (length(pairs) == 0) {
    return(NA)
  }
  if (shares_no_row(pairs)) {
    return(FALSE)
  }
  keys <- function(side) {
    columns <- lapply(pairs, function(pair) row_keys(pair[[side]]))
    vctrs::new_data_frame(stats::setNames(columns, seq_along(columns)))
  }
  holds_keys(keys(1), keys(2), length(outcome) > 0)
}

# New rows nearly always fail on one of the first `pairs` of a recorded and a scored column.
shares_no_row <- function(pairs) {
  if (length(pairs) == 0) {
    return(FALSE)
  }
  candidates <- seq_along(pairs[[1]][[1]])
  probes <- spread(length(pairs[[1]][[2]]), 200)
  for (pair in pairs) {
    candidates <- candidates[row_keys(pair[[1]][candidates]) %in% row_keys(pair[[2]][probes])]
    if (length(candidates) == 0) {
      return(TRUE)
    }
  }
  FALSE
}

# `seen` and `scored` are tables of keys, with the outcome first if there is one.
holds_keys <- function(seen, scored, has_outcome) {
  probes <- vctrs::vec_slice(scored, spread(nrow(scored), 200))
  twins <- sum(vctrs::vec_duplicate_detect(seen))
  # A new row is in the record about as often as a recorded row has a twin there.
  chance <- stats::qbeta(0.999, twins + 1, nrow(seen) - twins)
  found <- sum(vctrs::vec_in(vctrs::vec_unique(probes), seen))
  if (is_beyond_chance(found, nrow(probes), chance)) {
    return(if (has_outcome && is_recombined(seen, probes)) NA else TRUE)
  }
  if (nrow(seen) == nrow(scored) && identical(vctrs::vec_sort(seen), vctrs::vec_sort(scored))) {
    is_distinct <- twins == 0 && ncol(seen) > 1 && nrow(seen) >= 5
    classes <- if (has_outcome && !is_continuous(seen[[1]])) seen[[1]]
    is_rare <- tally_chance(vctrs::vec_group_id(seen), classes) < 1e-5
    return(if (is_distinct || is_rare || same_sequence(seen[[1]], scored[[1]])) TRUE else NA)
  }
  if (chance < 0.5) FALSE else NA
}

is_beyond_chance <- function(count, total, chance) {
  stats::pbinom(count - 1, total, chance, lower.tail = FALSE) < 1e-6
}

is_continuous <- function(values) vctrs::vec_unique_count(values) > length(values) / 2

# New rows may share a part with the record: the design, or an outcome of ranks. If the other part
# has few values, they repeat many of the old rows, but not all.
is_recombined <- function(seen, probes) {
  twins <- function(part) mean(vctrs::vec_duplicate_detect(seen[part]))
  shares <- function(part) {
    known <- vctrs::vec_in(probes[part], seen[part])
    changed <- sum(known & !vctrs::vec_in(probes, seen))
    changed > 0 && (all(known) || is_beyond_chance(changed, nrow(probes), twins(part)))
  }
  ncol(seen) > 1 && ((twins(1) >= 0.2 && shares(-1)) || (twins(-1) >= 0.2 && shares(1)))
}

# The most that the chance can be of new rows filling the `cells` just so. A stratified split gets
# the sizes of the `classes` for free.
tally_chance <- function(cells, classes = NULL) {
  chance <- function(cells) {
    counts <- tabulate(vctrs::vec_group_id(cells))
    stats::dmultinom(counts, prob = counts)
  }
  prod(vapply(split(as.vector(cells), classes %||% 1), chance, 1))
}

# Whether two outcomes agree row by row, in an order that is neither sorted nor a short cycle.
same_sequence <- function(recorded, y) {
  if (length(recorded) != length(y) || length(y) < 30) {
    return(FALSE)
  }
  keys <- row_keys(y)
  if (!identical(row_keys(recorded), keys)) {
    return(FALSE)
  }
  steps <- diff(if (is.character(keys)) match(keys, unique(keys)) else keys)
  isTRUE(min(sum(steps > 0), sum(steps < 0)) >= 5) &&
    vctrs::vec_unique_count(stats::embed(steps, 8)) >= 20
}

same_tally <- function(recorded, y) {
  sorted <- function(values) sort(row_keys(values), method = "radix")
  length(recorded) == length(y) && identical(sorted(recorded), sorted(y))
}

# For a fit that keeps its outcome, and whose other evidence costs a prediction. `confirmed` is
# evaluated only if `y` agrees, and has to show that the outcomes are still with their own rows.
holds_outcome <- function(recorded, y, confirmed) {
  if (!are_comparable(list(recorded, y))) {
    return(NA)
  }
  if (shares_no_row(list(list(recorded, y)))) {
    return(FALSE)
  }
  if (same_sequence(recorded, y)) {
    return(TRUE)
  }
  agrees <- same_tally(recorded, y) ||
    (is_continuous(recorded) && isTRUE(holds_rows(list(y = recorded), NULL, y)))
  if (agrees && isTRUE(confirmed)) TRUE else NA
}

# For a fit that keeps its outcome and its `fitted` values, which stand for the columns.
holds_fitted <- function(recorded, y, fitted, predicted) {
  holds_outcome(
    recorded,
    y,
    holds_rows(
      list(columns = list(fitted = one_column(fitted)), y = recorded),
      quick_frame(fitted = one_column(predicted)),
      y
    )
  )
}

# For a fit that keeps `fitted.values` and `residuals`, with a column for each of several `classes`.
fitted_trained_on <- function(predict, classes) {
  training_check(function(estimator, X, y) {
    fitted <- estimator$fitted.values
    targets <- restored_outcome(unname(fitted), unname(estimator$residuals))
    recorded <- if (is.null(classes)) {
      one_column(targets)
    } else if (ncol(targets) == 1) {
      round(targets[, 1]) + 1
    } else {
      max.col(targets, "first")
    }
    holds_fitted(recorded, outcome_numbers(y, classes), fitted, predict(estimator, X))
  })
}

# Whether `means`, with a row for each class, are those of the `columns` within the classes `y`.
same_class_means <- function(means, columns, y) {
  is_same <- function(position) {
    own <- tapply(columns[[position]], factor(y, rownames(means)), mean, na.rm = TRUE)
    all(abs(own - means[, position]) <= 1e-10 * stats::sd(columns[[position]], na.rm = TRUE))
  }
  # New rows may well have the same means in columns with few values.
  telling <- utils::head(which(vapply(columns, is_continuous, TRUE)), 3)
  length(telling) > 0 && all(vapply(telling, is_same, TRUE))
}

# Whether a continuous `y` that is known to be the training outcome was not shuffled on its own.
# Ranks and their normal scores are symmetric, and the same in every sample.
follows_outcome <- function(predicted, y) {
  is_continuous(y) &&
    abs(mean(y) - mean(range(y))) > 1e-9 * stats::sd(y) &&
    stats::cor.test(as.vector(predicted), y, alternative = "greater")$p.value < 1e-4
}

# Whether a `recorded` mean is that of `y`. Centred outcomes all have the same, and rounded ones
# may by chance.
same_mean <- function(recorded, y, tolerance) {
  abs(recorded - mean(y)) <= tolerance * abs(recorded) &&
    abs(recorded) > 1e-6 * stats::sd(y) &&
    vctrs::vec_unique_count(y[y != signif(y, 6)]) >= 10
}

# One vector that stands for an outcome or a prediction: a time, or the last of several columns.
one_column <- function(values) {
  if (length(dim(values)) < 2) {
    return(if (is.factor(values)) unname(values) else as.vector(values))
  }
  unname(unclass(as.matrix(values))[, ncol(values) - inherits(values, "Surv")])
}

# The position of each outcome among `classes`, which may be only the codes of its labels.
class_positions <- function(y, classes) {
  if (is.factor(y)) {
    positions <- match(levels(y), classes)[y]
    return(if (anyNA(positions) && nlevels(y) == length(classes)) as.integer(y) else positions)
  }
  labels <- unique(y)
  positions <- match(as.character(labels), classes)[match(y, labels)]
  if (anyNA(positions) && is.logical(y)) y + 1L else positions
}

# `y` as numbers, with `classes` counted from `first`; NULL if that cannot be done.
outcome_numbers <- function(y, classes = NULL, first = 1) {
  y <- if (is.null(classes)) {
    one_column(y)
  } else if (is.null(dim(y))) {
    class_positions(y, classes)
  }
  if (is.null(y) || is_text_like(y) || anyNA(y)) {
    return(NULL)
  }
  if (is.null(classes)) as.double(y) else y - 1 + first
}

# The outcome of a fit that keeps only these two. Their sum misses a zero by a rounding error.
restored_outcome <- function(fitted, residuals) {
  y <- fitted + residuals
  replace(y, abs(y) < 1e-13 * abs(fitted), 0)
}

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
