method_titles <- c(
  PFI = "Permutation feature importance",
  CFI = "Conditional feature importance",
  LOCO = "Leave-one-covariate-out importance",
  LOCI = "Leave-one-covariate-in importance",
  SAGE = "Shapley additive global importance",
  MDA = "Out-of-bag mean decrease in accuracy",
  SobolMDA = "Sobol-MDA"
)

#' @rdname pfi_result
#' @export
print.pfi_result <- function(x, n = 15, ...) {
  if (length(result_positions(x)) == 0) {
    print(as.data.frame(x), ...)
    return(invisible(x))
  }
  if (!identical(n, Inf)) {
    check_count(n, "n")
  }
  info <- result_info(x, "x")
  writeLines(c(cli::style_bold(method_titles[[info$method]]), wrap_lines(run_lines(info))))
  shown <- as.data.frame(x)[shown_order(x), ]
  for (label in unique(loss_labels(shown))) {
    loss <- info$losses[loss_labels(info$losses) == label, ]
    rows <- shown[loss_labels(shown) == label, ]
    writeLines(c("", wrap_lines(loss_lines(loss, rows, info)), table_lines(rows, n)))
  }
  invisible(x)
}

# The order in which the rows are printed: ranked within each loss, unless the user has put them in
# an order of their own.
shown_order <- function(x) {
  positions <- result_positions(x)
  if (is.null(positions) || is.unsorted(positions)) {
    return(seq_len(nrow(x)))
  }
  order(match(loss_labels(x), loss_labels(attr(x, "pfi")$losses)), -x$importance)
}

#' @importFrom utils head
#' @export
head.pfi_result <- function(x, ...) {
  utils::head.matrix(x[shown_order(x), , drop = FALSE], ...)
}

#' @importFrom utils tail
#' @export
tail.pfi_result <- function(x, ...) {
  utils::tail.matrix(x[shown_order(x), , drop = FALSE], ...)
}

wrap_lines <- function(lines) {
  strwrap(lines, cli::console_width(), exdent = 2)
}

run_lines <- function(info) {
  count <- info$n_permutations
  facts <- c(
    if (isTRUE(info$n_undrawn > 0)) {
      total <- big_number(info$n_rows + info$n_undrawn)
      paste(big_number(info$n_rows), "of", total, "rows (drawn for max_samples)")
    } else {
      paste(big_number(info$n_rows), "rows")
    },
    if (info$n_dropped > 0) paste(big_number(info$n_dropped), "left out"),
    if (info$n_strata > 1) paste(big_number(info$n_strata), "strata"),
    if (!is.null(info$n_clusters)) paste(big_number(info$n_clusters), "clusters"),
    if (length(info$folds) > 1) paste(length(info$folds), "folds"),
    if (isTRUE(is.infinite(count))) "all pairs (exact)",
    if (isTRUE(is.finite(count))) {
      paste(big_number(count), if (count == 1) "permutation" else "permutations")
    },
    if (!is.null(info$shapley)) shapley_facts(info$shapley)
  )
  set <- info$conditioning_set
  reason <- if (!is.null(info$engine_reason)) paste0(" (", info$engine_reason, ")")
  c(
    paste0(toString(facts), "; engine: ", engine_label(info), reason),
    paste("Scale:", scale_labels[[info$scale]]),
    if (!is.null(set)) paste("Given:", if (length(set) > 0) toString(set) else "no column"),
    sprintf("Assumed: %s", info$assumptions),
    if (length(info$folds) == 1) {
      "One split: this is about the one model fitted on it, and not about how a refit would differ."
    },
    if (isTRUE(info$on_training)) {
      paste(
        "These are the model's training rows, so this is what it uses, not what helps it predict.",
        held_out_advice
      )
    }
  )
}

shapley_facts <- function(shapley) {
  count <- shapley$n_orderings
  c(
    if (is.infinite(count)) {
      "all orderings (exact)"
    } else {
      paste0(
        big_number(count),
        if (count == 1) " ordering" else " orderings",
        if (!shapley$is_settled) " (the limit: the ranking has not settled)"
      )
    },
    paste(
      if (is.finite(shapley$n_background)) {
        paste("a sample of", big_number(shapley$n_background))
      } else {
        "all"
      },
      "rows as background"
    )
  )
}

held_out_advice <- "Score other rows, give a learner to be cross-fitted, or use MDA() for a forest."

loss_lines <- function(loss, rows, info) {
  number <- function(value) format(value, digits = 4)
  gain <- (loss$constant - loss$baseline) * if (loss$is_score) -1 else 1
  event <- stats::na.omit(loss[["event_class"]])
  event <- sprintf(" for the event %s", encodeString(as.character(event), quote = "\""))
  c(
    paste0("Loss: ", loss_labels(loss), event, ", baseline ", number(loss$baseline)),
    if (isTRUE(gain <= 1e-10 * abs(loss$constant))) {
      paste0(
        "The model is no better than a constant on these rows: ",
        number(loss$baseline),
        " against ",
        number(loss$constant),
        ". Its importances say little about the outcome."
      )
    },
    if (loss$clipped_share > 0.2) {
      paste0(
        "Probabilities of zero, clipped to keep the loss finite, make up as much as ",
        round(100 * loss$clipped_share),
        "% of it. `loss = \"brier\"` does not depend on that clipping."
      )
    },
    if (anyNA(rows[["std_error"]])) {
      paste("No intervals:", no_interval_reasons[[info$no_interval]])
    },
    if (anyNA(rows[["p_value"]])) paste("No p-values:", no_test_reasons[[info$tested$no_test]]),
    if (identical(info$tested$name, "gcm")) disagreement_line(rows)
  )
}

disagreement_line <- function(rows) {
  names <- rows$feature[which(rows[["conf_low"]] > 0 & rows[["p_value"]] > 0.05)]
  if (length(names) > 0) {
    paste0(
      "The interval is above zero but the test does not reject for ",
      toString(names, width = 60),
      ". An interval takes the sampler or the refit as right and the test does not: go by the test."
    )
  }
}

table_lines <- function(rows, n) {
  hidden <- nrow(rows) - n
  rows <- utils::head(rows, n)
  shown <- setdiff(names(Filter(function(values) !all(is.na(values)), rows)), key_columns)
  shown <- setdiff(shown, c(if ("std_error" %in% shown) "mc_error", "ratio_low", "ratio_high"))
  # One number of decimals for all columns on the loss's scale, so that they can be compared.
  on_scale <- intersect(scale_columns, shown)
  cells <- lapply(rows[shown], format, digits = 3)
  cells[on_scale] <- lapply(rows[on_scale], format_on_scale, max(abs(rows$importance)))
  if ("p_value" %in% shown) {
    cells$p_value <- vapply(rows$p_value, format.pval, "", digits = 2, eps = 1e-10)
  }
  columns <- Map(function(name, text) format(c(name, text), justify = "right"), shown, cells)
  numbers <- do.call(paste, unname(columns))
  room <- max(cli::console_width() - nchar(numbers[1]) - 1, 12)
  names <- cli::ansi_strtrim(encodeString(c("feature", rows$feature)), room)
  c(
    paste(format(as.character(names)), numbers),
    if (hidden > 0) paste0("... and ", big_number(hidden), " more; print(n = Inf) shows all.")
  )
}

format_on_scale <- function(values, largest) {
  magnitude <- if (largest > 0) floor(log10(largest)) else 3
  if (magnitude < -4 || magnitude > 6) {
    return(formatC(values, format = "e", digits = 2))
  }
  digits <- max(0, 4 - magnitude)
  # Adding zero turns -0 into 0.
  formatC(round(values, digits) + 0, format = "f", digits = digits)
}
