#' Plot importances
#'
#' Sorted points with their 95% intervals and a line at zero, in a panel for each
#' loss. `compare_importance()` puts several results side by side; each panel
#' keeps its own axis, since methods differ in scale.
#'
#' @param x,object A [pfi_result], or a comparison of several.
#' @param top_n The most features to show: a count, or `Inf`. With several panels,
#'   features are ordered by the first.
#' @param ... For `plot()`, graphical parameters for the points. For
#'   `compare_importance()`, results, whose names label the panels.
#' @return `plot()` returns `x` invisibly, and `autoplot()` a ggplot.
#'   `compare_importance()` returns a data frame with a `method` column.
#' @examples
#' model <- lm(Fertility ~ ., swiss)
#' marginal <- pfi_importance(model, swiss)
#' plot(marginal)
#' plot(compare_importance(marginal, cfi_importance(model, swiss)))
#' @export
plot.pfi_result <- function(x, top_n = 20, ...) {
  points <- plot_points(x, top_n)
  labels <- levels(points$label)
  panels <- split(points, points$panel)
  across <- min(length(panels), 4)
  saved <- graphics::par(c("mfrow", "mar", "omi", "mgp", "cex"))
  on.exit(graphics::par(saved))
  graphics::par(mfrow = c(ceiling(length(panels) / across), across))
  graphics::par(cex = 0.9, mar = c(3.5, 0.5, 2, 0.8), mgp = c(2.2, 0.7, 0))
  # Labels shrink to fit their lines, and take at most half of the width.
  size <- graphics::par("din")
  widest <- max(graphics::strwidth(labels, "inches"))
  height <- graphics::par("pin")[2] / length(labels) / graphics::par("csi")
  text_size <- min(1, height, 0.45 * size[1] / widest)
  graphics::par(omi = c(0, widest * text_size + 0.15, 0, 0))
  for (position in seq_along(panels)) {
    draw_panel(panels[[position]], if ((position - 1) %% across == 0) labels, text_size, ...)
  }
  invisible(x)
}

#' @export
plot.pfi_comparison <- plot.pfi_result

draw_panel <- function(
  points,
  labels,
  text_size,
  ...,
  pch = 19,
  col = "#1f5a96",
  main = points$panel[1],
  xlab = points$scale[1]
) {
  heights <- as.integer(points$label)
  graphics::plot.new()
  graphics::plot.window(
    range(0, points$importance, points$conf_low, points$conf_high, na.rm = TRUE),
    c(0.5, nlevels(points$label) + 0.5),
    yaxs = "i"
  )
  graphics::abline(h = seq_len(nlevels(points$label)), col = "grey92")
  graphics::abline(v = 0, lty = 2, col = "grey40")
  graphics::segments(points$conf_low, heights, points$conf_high, col = col, lwd = 1.5)
  graphics::points(points$importance, heights, pch = pch, col = col, ...)
  graphics::axis(1)
  graphics::box(col = "grey60")
  graphics::title(as.character(main), xlab = xlab, font.main = 1, cex.main = 1)
  if (!is.null(labels)) {
    graphics::mtext(
      labels,
      2,
      0.4,
      at = seq_along(labels),
      las = 1,
      cex = text_size * graphics::par("cex")
    )
  }
}

#' @rdname plot.pfi_result
#' @exportS3Method ggplot2::autoplot
autoplot.pfi_result <- function(object, top_n = 20, ...) {
  points <- plot_points(object, top_n)
  columns <- c(x = "importance", y = "label", xmin = "conf_low", xmax = "conf_high")
  ggplot2::ggplot(points, ggplot2::aes(!!!rlang::syms(columns))) +
    ggplot2::geom_vline(xintercept = 0, linetype = "dashed", colour = "grey40") +
    ggplot2::geom_linerange(orientation = "y", na.rm = TRUE) +
    ggplot2::geom_point() +
    ggplot2::facet_wrap("panel", scales = "free_x", ncol = min(nlevels(points$panel), 4)) +
    ggplot2::labs(x = toString(unique(points$scale)), y = NULL)
}

#' @exportS3Method ggplot2::autoplot
autoplot.pfi_comparison <- autoplot.pfi_result

#' @rdname plot.pfi_result
#' @export
compare_importance <- function(...) {
  results <- list(...)
  if (length(results) == 0) {
    stop_pfi("argument", "Give at least one result of {.fn importance}.")
  }
  infos <- lapply(results, result_info, "...", intact = FALSE)
  names <- rlang::names2(results)
  names <- make.unique(ifelse(nzchar(names), names, vapply(infos, `[[`, "", "method")), sep = " ")
  parts <- Map(
    function(result, info, name) {
      vctrs::data_frame(method = name, as.data.frame(result), scale = scale_labels[[info$scale]])
    },
    unname(results),
    infos,
    names
  )
  vctrs::new_data_frame(vctrs::vec_rbind(!!!parts), class = "pfi_comparison")
}

# The rows to draw, with a `panel`, and a `label` whose levels run from the bottom up.
plot_points <- function(x, top_n) {
  if (!identical(top_n, Inf)) {
    check_count(top_n, "top_n")
  }
  points <- vctrs::new_data_frame(frame_columns(
    if (inherits(x, "pfi_result")) compare_importance(x) else x
  ))
  if (nrow(points) == 0 || !all(c("feature", "loss", "importance") %in% names(points))) {
    stop_pfi(
      "argument",
      "A plot needs a row, and the columns {.field feature}, {.field loss} and
       {.field importance}."
    )
  }
  points[setdiff(c("conf_low", "conf_high"), names(points))] <- NA_real_
  titles <- paste0(points$method, ": ", loss_labels(points))
  points$panel <- factor(titles, unique(titles))
  shown <- utils::head(unique(points$feature[order(points$panel, -points$importance)]), top_n)
  points <- points[points$feature %in% shown, ]
  labels <- make.unique(shorten(shown, 40), sep = " ")
  points$label <- factor(points$feature, rev(shown), rev(labels))
  droplevels(points)
}

# Long names often differ only at their ends, so the middle goes.
shorten <- function(text, width) {
  size <- nchar(text)
  ends <- paste0(substr(text, 1, width / 2 - 1), "...", substring(text, size - width / 2 + 3))
  ifelse(size > width, ends, text)
}
