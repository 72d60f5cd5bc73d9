#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' Summarise a result
#'
#' `tidy()` gives the estimates under broom's column names, and `glance()` one row
#' about the run for each loss. `summary()` prints both, with how much of the
#' uncertainty more permutations could remove. `confint()` gives other levels.
#'
#' @param x,object A [pfi_result].
#' @param level,conf.level The confidence level, between 0 and 1.
#' @param parm The names or positions of the features; all by default.
#' @param ... Not used.
#' @return `tidy()` and `glance()` return data frames, and `confint()` a matrix.
#' @examples
#' result <- pfi_importance(lm(mpg ~ wt + hp, mtcars), mtcars, random_state = 1)
#' tidy(result)
#' glance(result)
#' confint(result, level = 0.9)
#' summary(result)
#' @export
tidy.pfi_result <- function(x, conf.level = 0.95, ...) {
  check_between(conf.level, "conf.level")
  tidy_columns(x, stats::confint(x, level = conf.level), test_statistics(x))
}

# The table `x` under broom's names, with the two columns of `bounds`.
tidy_columns <- function(x, bounds, statistic) {
  vctrs::data_frame(
    method = if (inherits(x, "pfi_comparison")) x[["method"]],
    term = x$feature,
    !!!.subset(x, intersect(setdiff(key_columns, "feature"), names(x))),
    estimate = x$importance,
    std.error = x[["std_error"]],
    statistic = statistic,
    p.value = x[["p_value"]],
    conf.low = unname(bounds[, 1]),
    conf.high = unname(bounds[, 2])
  )
}

# NULL if the result `x` has no test.
test_statistics <- function(x) {
  if (!is.null(x[["p_value"]])) {
    result_info(x, "x")$tested$statistic[result_positions(x)] %||% (x$importance / x$std_error)
  }
}

#' @rdname tidy.pfi_result
#' @export
glance.pfi_result <- function(x, ...) {
  info <- result_info(x, "x", intact = FALSE)
  losses <- info$losses
  vctrs::data_frame(
    method = info$method,
    !!!.subset(losses, intersect(key_columns, names(losses))),
    baseline = losses$baseline,
    constant = losses$constant,
    nobs = as.integer(info$n_rows),
    n_dropped = as.integer(info$n_dropped),
    df = info$df,
    n_permutations = as.double(info$n_permutations %||% NA),
    n_orderings = info$shapley$n_orderings,
    n_background = info$shapley$n_background,
    scale = scale_labels[[info$scale]],
    engine = engine_label(info),
    engine_reason = info$engine_reason %||% NA_character_
  )
}

#' @rdname tidy.pfi_result
#' @export
confint.pfi_result <- function(object, parm, level = 0.95, ...) {
  check_between(level, "level")
  info <- result_info(object, "object")
  if (is.null(object[["std_error"]])) {
    stop_pfi("argument", "{.arg object} must keep its {.field std_error} column.")
  }
  tails <- (1 + c(-level, level)) / 2
  shape <- lapply(info$shape, `[`, result_positions(object))
  estimates <- c(shape, .subset(object, c("importance", "std_error")))
  bounds <- object$importance + interval_reach(estimates, info, level) * object$std_error
  several <- length(unique(loss_labels(object))) > 1
  names <- if (several) paste0(object$feature, " (", loss_labels(object), ")") else object$feature
  dimnames(bounds) <- list(names, paste(format(100 * tails, trim = TRUE), "%"))
  if (missing(parm)) {
    return(bounds)
  }
  if (!all(parm %in% c(object$feature, seq_along(names)))) {
    stop_argument("parm", "names or positions of features in the result", parm)
  }
  bounds[if (is.character(parm)) object$feature %in% parm else parm, , drop = FALSE]
}

#' @rdname tidy.pfi_result
#' @export
summary.pfi_result <- function(object, ...) {
  result_info(object, "object")
  structure(
    list(result = object, runs = glance(object), estimates = tidy(object)),
    class = "pfi_summary"
  )
}

#' @export
print.pfi_summary <- function(x, ...) {
  result <- x$result
  print(result, ...)
  by_loss <- split(as.data.frame(result), factor(loss_labels(result), unique(loss_labels(result))))
  lines <- Map(
    function(rows, label) {
      noise <- stats::median(rows[["mc_error"]] / rows$std_error, na.rm = TRUE)
      c(
        if (!anyNA(rows$std_error)) {
          paste0(
            label,
            ": ",
            sum(rows$conf_low > 0),
            " of ",
            nrow(rows),
            " intervals lie above zero."
          )
        },
        if (isTRUE(noise > 0)) {
          paste0(
            "The permutations' own error is typically ",
            round(100 * noise),
            "% of the standard error; only that part falls as they are added."
          )
        }
      )
    },
    by_loss,
    names(by_loss)
  )
  writeLines(c("", wrap_lines(unlist(lines))))
  invisible(x)
}
