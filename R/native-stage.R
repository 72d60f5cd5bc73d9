#' Describe a stage of preprocessing
#'
#' The `stages` of [wrap_adapter()] tell pfi which columns each step of a wrapper's
#' preprocessing combines. A feature that shares no processed column with another
#' is processed once. The others are processed again for each permutation. Affine
#' stages before an additive model become part of its coefficients, and cost nothing.
#'
#' Naming too many sources is slow, but right. Naming too few is wrong.
#'
#' @param process `function(X)`, which takes what the stage before it gave.
#' @param sources What the stage makes its columns from.
#'
#'   | Value | Meaning |
#'   |---|---|
#'   | `"all"` | Each may depend on all that it reads |
#'   | `"one"` | Each depends on one column, which pfi finds by probing |
#'   | `"same"` | As `"one"`, and a column that keeps its name depends on itself |
#'   | A named list | The names of each column's sources, or a bare name for a copy |
#'   | `function(X)` | Returns such a list |
#'
#'   A column that a list leaves out is unchanged, or if new, may depend on all that
#'   the stage reads.
#' @param reads The names of the columns that the stage works on; `NULL` for all.
#'   Others are dropped or passed on unchanged.
#' @param ... Nothing: later arguments go by name.
#' @param affine `TRUE` if each column that it makes is a constant plus a weighted sum
#'   of its sources, for any values.
#' @param independent `TRUE` if a row's result is known not to depend on the other
#'   rows. Otherwise pfi tests that, and calls `predict()` if it does.
#' @return A stage, for `wrap_adapter()`.
#' @examples
#' add_ratio <- function(X) transform(X, ratio = hp / wt)
#' pfi_adapter.with_ratio <- function(estimator, ...) {
#'   wrap_adapter(
#'     inner_model(estimator$fit),
#'     stages = list(process_stage(add_ratio, list(ratio = c("hp", "wt")))),
#'     features = c("wt", "hp", "qsec"),
#'     outcome = "mpg"
#'   )
#' }
#' .S3method("pfi_adapter", "with_ratio", pfi_adapter.with_ratio)
#'
#' fit <- lm(mpg ~ ratio + qsec, add_ratio(mtcars))
#' pfi_importance(structure(list(fit = fit), class = "with_ratio"), mtcars)
#' @export
process_stage <- function(
  process,
  sources = "all",
  reads = NULL,
  ...,
  affine = FALSE,
  independent = affine
) {
  check_no_dots(...)
  if (!is.function(process)) {
    stop_argument("process", "a function", process)
  }
  if (!is.function(sources) && !is.list(sources)) {
    check_choice(sources, "sources", c("all", "one", "same"))
  } else if (is.list(sources)) {
    check_sources(sources)
  }
  check_optional(list(reads = reads), is.character, "text")
  check_flag(affine, "affine")
  check_flag(independent, "independent")
  structure(mget(c("process", "sources", "reads", "affine", "independent")), class = "pfi_stage")
}

check_sources <- function(sources) {
  is_source <- function(source) is.character(source) || is.name(source)
  if (!is.list(sources) || !rlang::is_named2(sources) || !all(vapply(sources, is_source, TRUE))) {
    stop_argument("sources", "a named list of the names of columns", sources)
  }
}

# `X` and what each of the `stages` then makes of it.
stage_tables <- function(stages, X) {
  tables <- list(X)
  for (stage in stages) {
    tables <- c(tables, list(stage$process(tables[[length(tables)]])))
  }
  tables
}

run_stages <- function(stages, X) {
  for (stage in stages) {
    X <- stage$process(X)
  }
  X
}

# Whether the `stages`, which made these `tables`, treat each row alike whatever rows come with it.
# The probes differ from the whole in their order, their range and their share of missing values.
are_stages_independent <- function(stages, tables) {
  last <- max(0, which(!vapply(stages, `[[`, TRUE, "independent")))
  if (last == 0) {
    return(TRUE)
  }
  X <- tables[[1]]
  whole <- tables[[last + 1]]
  ranked <- vctrs::vec_order(column_values(whole, ncol(whole)))
  lower <- seq_len(nrow(X) %/% 2)
  incomplete <- utils::head(which(!complete_rows(X)), 256)
  probes <- list(rev(ranked[lower]), ranked[-lower], ranked[length(lower) + c(1, 1)], incomplete)
  is_alike <- function(rows) {
    rows <- rep_len(rows, max(length(rows), 2))
    alone <- try_quietly(run_stages(stages[seq_len(last)], take_rows(X, rows)))
    !is.null(alone) && are_tables_close(alone, take_rows(whole, rows))
  }
  all(vapply(probes[lengths(probes) > 0], is_alike, logical(1)))
}

# A product of matrices rounds differently in batches of different sizes.
are_tables_close <- function(left, right) {
  is_close <- function(position) {
    one <- as.vector(column_values(left, position))
    other <- as.vector(column_values(right, position))
    if (!is.numeric(one) || !is.numeric(other) || length(one) != length(other)) {
      return(identical(one, other) || all(is.na(one), is.na(other)))
    }
    limit <- 1e-12 * max(0, abs(other[is.finite(other)]))
    identical(is.na(one), is.na(other)) && !any(abs(one - other) > limit, na.rm = TRUE)
  }
  identical(dim(left), dim(right)) && all(vapply(seq_len(ncol(left)), is_close, logical(1)))
}
