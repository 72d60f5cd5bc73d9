#' @rdname plot.pfi_result
#' @exportS3Method ggplot2::autoplot
autoplot.pfi_result <- function(object, top_n = NULL, ..., type = "importance", over_time = NULL) {
  check_no_dots(...)
  figure <- new_figure(object, top_n, type, over_time)
  figure$points$series <- figure_series(figure)
  count <- nlevels(figure$points$series)
  plot <- if (figure$over_time) ggplot_lines(figure) else ggplot_points(figure)
  if (count == 1 && !figure$over_time) {
    return(plot)
  }
  legend <- ggplot_legend(levels(figure$points$series))
  plot +
    mapped(colour = "series", shape = "series") +
    ggplot2::scale_colour_manual(NULL, values = series_colours(count), guide = legend$guide) +
    ggplot2::scale_shape_manual(NULL, values = series_symbols(count), guide = legend$guide) +
    legend$theme
}

#' @exportS3Method ggplot2::autoplot
autoplot.pfi_comparison <- autoplot.pfi_result

# Aesthetics from the names of columns.
mapped <- function(...) {
  ggplot2::aes(!!!rlang::syms(c(...)))
}

# The `guide` and `theme` of a legend: below the panels, or beside them in small print if long.
ggplot_legend <- function(entries) {
  count <- length(entries)
  columns <- min(count, max(1, 70 %/% (max(nchar(entries)) + 5)))
  if (count <= 3 * columns) {
    theme <- ggplot2::theme(legend.position = "bottom", legend.justification = "right")
  } else {
    columns <- ceiling(count / 25)
    theme <- ggplot2::theme(
      legend.key.size = ggplot2::unit(0.6, "lines"),
      legend.text = ggplot2::element_text(size = ggplot2::rel(0.55))
    )
  }
  list(guide = ggplot2::guide_legend(ncol = columns), theme = theme)
}

ggplot_points <- function(figure) {
  points <- figure$points
  across <- panels_across(figure)
  # Dodging counts from the bottom, and the legend from the top.
  points$turn <- factor(points$series, rev(levels(points$series)))
  dodge <- ggplot2::position_dodge(min(0.7, 0.25 * nlevels(points$series)))
  columns <- mapped(x = "importance", y = "label", group = "turn")
  label_size <- min(1, sqrt(20 / nlevels(points$label)))
  ggplot2::ggplot(points, columns) +
    ggplot2::geom_vline(xintercept = figure$reference, linetype = "dashed", colour = "grey40") +
    ggplot2::geom_linerange(
      mapped(xmin = "conf_low", xmax = "conf_high"),
      orientation = "y",
      position = dodge,
      na.rm = TRUE
    ) +
    ggplot2::geom_point(position = dodge) +
    ggplot2::facet_wrap(
      "panel",
      scales = "free_x",
      ncol = across,
      labeller = ggplot2::as_labeller(function(titles) wrap_titles(titles, 54 / across))
    ) +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::labs(x = scale_title(figure), y = NULL) +
    ggplot2::theme(axis.text.y = ggplot2::element_text(size = ggplot2::rel(label_size)))
}

ggplot_lines <- function(figure) {
  points <- figure$points
  panels <- if (nlevels(points$method) > 1) {
    ggplot2::facet_grid(title ~ method, scales = "free_y")
  } else {
    ggplot2::facet_wrap("panel", scales = "free_y", ncol = panels_across(figure))
  }
  points$title <- in_order(wrap_titles(chartr("_", " ", points$title), 16))
  ggplot2::ggplot(points, mapped(x = "eval_time", y = "importance", group = "series")) +
    ggplot2::geom_hline(yintercept = figure$reference, linetype = "dashed", colour = "grey40") +
    ggplot_bands(points[!is.na(points$conf_low), ]) +
    ggplot2::geom_line() +
    ggplot2::geom_point() +
    panels +
    ggplot2::labs(x = "time", y = scale_title(figure))
}

# NULL if there are no `points` with an interval.
ggplot_bands <- function(points) {
  if (nrow(points) == 0) {
    return(NULL)
  }
  colours <- stats::setNames(series_colours(nlevels(points$series)), levels(points$series))
  list(
    ggplot2::geom_ribbon(
      mapped(ymin = "conf_low", ymax = "conf_high", fill = "series"),
      points,
      alpha = band_opacity,
      colour = NA,
      show.legend = FALSE
    ),
    ggplot2::scale_fill_manual(values = colours)
  )
}
