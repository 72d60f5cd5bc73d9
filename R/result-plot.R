#' Plot importances
#'
#' Sorted points with their 95% intervals, in a panel for each loss. The results in
#' a [comparison][compare_importance()] share one axis, in a colour each, unless their
#' losses or scales differ. Their baselines are in the legend or the panels' titles.
#'
#' A loss at several times is drawn as a line for each feature, with its intervals
#' as a band. Models then stand side by side, on one axis.
#'
#' @param x,object A [pfi_result], or a comparison of several.
#' @param top_n The most features to show: a count, or `Inf`. The default is 20, or
#'   6 over time. Features are ranked by their largest value for the first loss.
#' @param ... For `plot()`, any of the graphical parameters `col`, `pch`, `bg`, `cex`,
#'   `lwd`, `lty`, `main`, `xlab`, `ylab`, `xlim` and, over time, `ylim`. `col` and
#'   `pch` may have a value for each entry of the legend. For `autoplot()`, nothing:
#'   add layers to its result. Any other argument is an error.
#' @param type What to draw:
#'   * `"importance"`: the rise in loss.
#'   * `"ratio"`: the loss afterwards over the baseline. Scores such as AUC have none.
#'   * `"share"`: the importance over the sum of the positive ones in `x`, for each
#'     model and loss, whatever `top_n` is. Shares have no intervals. They do not
#'     divide up the model's skill, since features overlap and interact.
#' @param over_time `FALSE` for a panel for each time. By default, losses at several
#'   times are drawn over time, and any others are left out with a message.
#' @return `plot()` returns `x` invisibly, and `autoplot()` a ggplot.
#' @examples
#' model <- lm(Fertility ~ ., swiss)
#' marginal <- pfi_importance(model, swiss)
#' plot(marginal)
#' plot(marginal, type = "ratio")
#' plot(compare_importance(marginal, cfi_importance(model, swiss)), type = "share")
#' @export
plot.pfi_result <- function(x, top_n = NULL, ..., type = "importance", over_time = NULL) {
  figure <- new_figure(x, top_n, type, over_time)
  known <- c(style_names, if (figure$over_time) "ylim", names(formals(plot.pfi_result)))
  check_names(...names() %||% character(...length()), known)
  series <- figure_series(figure)
  style <- utils::modifyList(default_style(nlevels(series)), list(...))
  points <- figure$points
  # A lone series has no legend, so its points may each have a colour of their own.
  entry <- if (nlevels(series) == 1 && !figure$over_time) seq_along(series) else as.integer(series)
  points$col <- rep_len(style$col, max(entry))[entry]
  points$pch <- rep_len(style$pch, max(entry))[entry]
  points$height <- dodged_heights(points)
  saved <- graphics::par(c("mfrow", "mar", "omi", "mgp", "cex"))
  on.exit(graphics::par(saved))
  entries <- if (figure$over_time || nlevels(series) > 1) levels(series)
  layout <- lay_out(figure, entries, style)
  for (position in seq_len(nlevels(points$panel))) {
    own <- points[as.integer(points$panel) == position, ]
    if (figure$over_time) {
      limits <- value_range(points[points$axis == own$axis[1], ], figure$reference)
      draw_lines(own, figure$reference, limits, style)
    } else {
      draw_points(own, figure$reference, style)
      if ((position - 1) %% layout$across == 0) {
        draw_labels(levels(own$label), layout$label_size)
      }
    }
    graphics::axis(1)
    graphics::box(col = "grey60")
    graphics::mtext(layout$titles[position], 3, 0.3, cex = 0.95 * graphics::par("cex"))
  }
  draw_titles(figure, style)
  draw_legend(entries, layout$legend, style)
  invisible(x)
}

#' @export
plot.pfi_comparison <- plot.pfi_result

style_names <- c("col", "pch", "bg", "cex", "lwd", "lty", "main", "xlab", "ylab", "xlim")

default_style <- function(count) {
  list(
    col = series_colours(count),
    pch = series_symbols(count),
    bg = NA,
    cex = 1,
    lwd = 1.5,
    lty = 1
  )
}

# Divides the device. Returns the number of panels `across`, their `titles`, the `label_size` and
# the `legend` of the `entries`.
lay_out <- function(figure, entries, style) {
  points <- figure$points
  across <- panels_across(figure)
  down <- ceiling(nlevels(points$panel) / across)
  graphics::par(mfrow = c(down, across))
  size <- graphics::par("din")
  # Text shrinks where panels are many, so that their margins leave room to draw.
  needed <- down * (line_count(levels(points$panel)) + 8) + 3
  text_size <- min(0.9, size[2] / needed / graphics::par("cin")[2])
  graphics::par(cex = text_size, mgp = c(2, 0.6, 0))
  line <- text_size * graphics::par("cin")[2]
  inches <- function(text) max(0, graphics::strwidth(text, "inches"))
  legend <- fit_legend(length(entries), (inches(entries) + 0.5) / size[1], line / size[2])
  below <- line * (1.5 + legend$lines)
  above <- if (is.null(style$main)) 0 else 1.5 * line
  # Labels shrink to fit their lines, and take at most half of the width.
  widest <- if (figure$over_time) 0 else inches(levels(points$label))
  room <- max(2, (size[2] - below - above) / down / line - line_count(levels(points$panel)) - 2.4)
  label_size <- min(1, 1.2 * room / nlevels(points$label), 0.45 * size[1] / widest)
  left <- 0.15 + widest * label_size + if (figure$over_time || !is.null(style$ylab)) line else 0
  titles <- wrap_titles(levels(points$panel), (size[1] - left) / across / inches("a"))
  graphics::par(
    omi = c(below, left, above, 0),
    mar = c(1.8, if (figure$over_time) 1.8 else 0.5, line_count(titles) + 0.6, 0.8)
  )
  list(across = across, titles = titles, label_size = label_size, legend = legend)
}

# The `columns`, text `size` and `lines` of a legend that takes at most about a third of the height.
# The `width` and `height` of each of its `count` entries are shares of the device's.
fit_legend <- function(count, width, height) {
  size <- min(1, 1 / width, sqrt(1 / (3 * count * width * height)))
  columns <- max(1, min(count, 1 %/% (size * width)))
  lines <- if (count > 0) size * ceiling(count / columns) + 0.4 else 0
  list(columns = columns, size = size, lines = lines)
}

line_count <- function(titles) {
  max(lengths(strsplit(titles, "\n", fixed = TRUE)))
}

value_range <- function(points, reference) {
  range(reference, points$importance, points$conf_low, points$conf_high, finite = TRUE)
}

draw_points <- function(points, reference, style) {
  count <- nlevels(points$label)
  graphics::plot.new()
  graphics::plot.window(
    style$xlim %||% value_range(points, reference),
    c(0.5, count + 0.5),
    yaxs = "i"
  )
  graphics::abline(h = seq_len(count), col = "grey92")
  graphics::abline(v = reference, lty = 2, col = "grey40")
  graphics::segments(
    points$conf_low,
    points$height,
    points$conf_high,
    col = points$col,
    lwd = style$lwd,
    lty = style$lty
  )
  draw_symbols(points$importance, points$height, points, style)
}

draw_symbols <- function(x, y, points, style) {
  graphics::points(
    x,
    y,
    pch = points$pch,
    col = points$col,
    bg = style$bg,
    cex = style$cex,
    lwd = style$lwd
  )
}

draw_labels <- function(labels, size) {
  graphics::mtext(
    labels,
    2,
    0.4,
    at = seq_along(labels),
    las = 1,
    cex = size * graphics::par("cex")
  )
}

draw_lines <- function(points, reference, limits, style) {
  points <- points[order(points$eval_time), ]
  graphics::plot.new()
  graphics::plot.window(style$xlim %||% range(points$eval_time), style$ylim %||% limits)
  graphics::abline(h = reference, lty = 2, col = "grey40")
  for (own in split(points, points$label, drop = TRUE)) {
    band <- own[!is.na(own$conf_low), ]
    graphics::polygon(
      c(band$eval_time, rev(band$eval_time)),
      c(band$conf_low, rev(band$conf_high)),
      col = grDevices::adjustcolor(own$col[1], band_opacity),
      border = NA
    )
    graphics::lines(
      own$eval_time,
      own$importance,
      col = own$col[1],
      lwd = style$lwd,
      lty = style$lty
    )
  }
  draw_symbols(points$eval_time, points$importance, points, style)
  graphics::axis(2)
}

# Around all panels.
draw_titles <- function(figure, style) {
  across <- style$xlab %||% if (figure$over_time) "time" else scale_title(figure)
  up <- style$ylab %||% if (figure$over_time) scale_title(figure) else ""
  graphics::mtext(style$main %||% "", 3, 0.3, outer = TRUE, font = 2)
  graphics::mtext(across, 1, 0.1, outer = TRUE, cex = graphics::par("cex"))
  graphics::mtext(up, 2, graphics::par("oma")[2] - 1.3, outer = TRUE, cex = graphics::par("cex"))
}

# Below all panels.
draw_legend <- function(entries, legend, style) {
  if (length(entries) == 0) {
    return(invisible())
  }
  graphics::legend(
    graphics::grconvertX(0.5, "ndc"),
    graphics::grconvertY(-0.3 * legend$size, "lines"),
    paste0(entries, "  "),
    col = rep_len(style$col, length(entries)),
    pch = rep_len(style$pch, length(entries)),
    pt.bg = style$bg,
    ncol = legend$columns,
    cex = legend$size,
    xjust = 0.5,
    yjust = 0,
    bty = "n",
    xpd = NA
  )
}
