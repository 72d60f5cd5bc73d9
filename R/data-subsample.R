# Draws the rows that `max_samples` asks for.

check_max_samples <- function(max_samples) {
  is_share <- is_number(max_samples) &&
    is.double(max_samples) &&
    max_samples > 0 &&
    max_samples <= 1
  if (!is.null(max_samples) && !is_share && !is_whole(max_samples, 2, Inf)) {
    stop_argument("max_samples", "a count of at least 2, or a share up to 1", max_samples)
  }
}

# The positions among `rows` that are not scored. `strata` and `folds` have a value for each row of
# the data, or are NULL. Every row has the same chance, so case weights need no change. Clusters
# play no part, as they never change an importance.
undrawn_rows <- function(rows, max_samples, seed, strata = NULL, folds = NULL) {
  total <- length(rows)
  count <- max_samples %||% total
  if (count <= 1) {
    count <- floor(count * total + 1e-8)
  }
  if (count >= total) {
    return(integer())
  }
  if (count < 2) {
    stop_pfi("argument", "{.arg max_samples} must leave at least two of the {total} rows.")
  }
  start_stream(seed, purpose = 7)
  codes <- group_codes(slice_optional(strata, rows))
  drawn <- if (has_small_strata(codes, count)) {
    draw_whole(codes, count)
  } else {
    draw_evenly(Filter(length, list(folds[rows], codes)), total, count)
  }
  # Pooling folds undoes this shrinkage.
  if (!is.null(codes) && is.null(folds)) {
    warn_if_thinned(codes, drawn)
  }
  rows[-drawn]
}

# Whether a share of each stratum would leave its rows few donors, while many whole ones fit.
has_small_strata <- function(codes, count, many = 20) {
  !is.null(codes) && count < many * max(codes) && many * max(tabulate(codes)) <= count
}

draw_whole <- function(codes, count) {
  shuffled <- sample.int(max(codes))
  which(codes %in% shuffled[cumsum(tabulate(codes)[shuffled]) <= count])
}

# `count` of `total` positions, with the same share of each combination of the `keys`.
draw_evenly <- function(keys, total, count) {
  if (length(keys) == 0) {
    return(sample.int(total, count))
  }
  shuffled_keys <- lapply(keys, function(key) sample.int(max(key))[key])
  lined_up <- do.call(order, c(shuffled_keys, list(sample.int(total))))
  lined_up[ceiling((seq_len(count) - stats::runif(1)) * total / count)]
}

# A row is its own donor once in as many draws as its stratum has rows, and then nothing changes.
warn_if_thinned <- function(codes, drawn) {
  moved <- function(codes) 1 - vctrs::vec_unique_count(codes) / length(codes)
  lost <- 1 - moved(codes[drawn]) / moved(codes)
  if (isTRUE(lost > 0.1)) {
    warn_pfi(
      "max_samples",
      "{.arg max_samples} leaves so few rows in each stratum that importances shrink by about
       {round(100 * lost)}%.",
      i = "Draw more rows, or use fewer {.arg strata}."
    )
  }
}

# The `folds` without the test rows that are `undrawn`.
thin_folds <- function(folds, undrawn) {
  lapply(folds, function(fold) {
    test <- fold$test[!fold$test %in% undrawn]
    if (length(test) < 2) {
      stop_pfi(
        "argument",
        "{.arg max_samples} must leave at least two rows in each of the {length(folds)} folds."
      )
    }
    list(train = fold$train, test = test)
  })
}

# For each of the `rows` of the data, the first of the `folds` that tests it, or NA.
first_fold <- function(folds, rows) {
  tests <- lapply(folds, `[[`, "test")
  rep(seq_along(folds), lengths(tests))[match(seq_len(rows), unlist(tests))]
}
