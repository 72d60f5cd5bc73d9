# What a plot shows, whichever graphics system draws it.

plot_types <- c("importance", "ratio", "share")

# A figure is a list of:
# * `points`: a data frame with the `importance`, `conf_low` and `conf_high` to draw, and these
#   factors: the `method`, the feature's `label`, the `axis` that values share, and the `panel`.
#   `scale` names the axis's units.
# * `reference`: the value that means no importance.
# * `over_time`: whether each feature is a line over `eval_time`.
new_figure <- function(x, top_n, type, over_time) {
  check_choice(type, "type", plot_types)
  check_optional(list(over_time = over_time), rlang::is_bool, "TRUE, FALSE")
  if (!is.null(top_n) && !identical(top_n, Inf)) {
    check_count(top_n, "top_n")
  }
  points <- figure_rows(x)
  points <- switch(type, importance = points, ratio = as_ratios(points), share = as_shares(points))
  over_time <- over_time %||% any(has_several_times(points))
  if (over_time) {
    points <- keep_losses(points, has_several_times(points), "several times", "A plot over time")
  }
  points$title <- loss_labels(if (over_time) points[names(points) != "eval_time"] else points)
  points$axis <- in_order(vctrs::vec_group_id(points[c("title", "scale")]))
  points$method <- in_order(points$method)
  points$panel <- if (over_time) time_panels(points) else baseline_panels(points)
  label_width <- if (over_time || nlevels(points$panel) > 1) 24 else 40
  list(
    points = top_features(points, top_n %||% if (over_time) 6 else 20, label_width),
    reference = if (type == "ratio") 1 else 0,
    over_time = over_time
  )
}

in_order <- function(values) {
  factor(values, unique(values))
}

figure_rows <- function(x) {
  points <- as.data.frame(if (inherits(x, "pfi_result")) compare_importance(x) else x)
  if (nrow(points) == 0 || !all(c("feature", "loss", "importance") %in% names(points))) {
    stop_pfi(
      "argument",
      "A plot needs a row, and the columns {.field feature}, {.field loss} and
       {.field importance}."
    )
  }
  optional <- c("conf_low", "conf_high", "ratio", "ratio_low", "ratio_high", "baseline")
  points[setdiff(optional, names(points))] <- NA_real_
  points[setdiff(c("method", "scale"), names(points))] <- "importance"
  points$feature <- as.character(points$feature)
  points
}

as_ratios <- function(points) {
  points[c("importance", "conf_low", "conf_high")] <- points[c("ratio", "ratio_low", "ratio_high")]
  points$scale <- "loss over the baseline"
  keep_losses(
    points,
    !is.na(points$ratio),
    "a ratio",
    "A plot of ratios",
    "Scores such as AUC, a baseline of zero and differences have none."
  )
}

# The total is uncertain too, and errs with each of its parts, so the intervals do not carry over.
as_shares <- function(points) {
  run <- vctrs::vec_group_id(run_labels(points))
  totals <- rowsum(pmax(0, points$importance), run, na.rm = TRUE)[run]
  points$importance <- points$importance / totals
  points[c("conf_low", "conf_high")] <- NA_real_
  points$scale <- "share of the total importance"
  keep_losses(points, totals > 0, "a positive importance", "A plot of shares")
}

run_labels <- function(points) {
  paste0(points$method, ": ", loss_labels(points))
}

has_several_times <- function(points) {
  times <- points[["eval_time"]] %||% rep(NA, nrow(points))
  counts <- stats::ave(as.double(times), points$loss, FUN = vctrs::vec_unique_count)
  !is.na(times) & counts > 1
}

# The `points` that are `kept`, saying which losses are not. `plot` needs them to have a `quality`.
keep_losses <- function(points, kept, quality, plot, hint = NULL) {
  if (!any(kept)) {
    stop_pfi("argument", "{plot} needs a result with {quality}.", i = hint)
  }
  if (!all(kept)) {
    inform_pfi(
      "plot",
      "{plot} leaves out {.val {unique(run_labels(points)[!kept])}}, for want of {quality}.",
      i = hint
    )
  }
  points[kept, ]
}

# A panel for each axis. Its title gives the baselines, unless the legend can.
baseline_panels <- function(points) {
  is_lone <- nlevels(points$method) == 1
  titles <- lapply(split(points, points$axis), function(own) {
    known <- own[!duplicated(own$method) & !is.na(own$baseline), ]
    baselines <- if (is_lone) {
      baseline_text(known$baseline)
    } else if (nlevels(points$axis) > 1 && nrow(known) > 0) {
      values <- vapply(known$baseline, format, "", digits = 3)
      c("baselines:", paste(shorten(as.character(known$method), 16), values))
    }
    lines <- c(
      paste0(if (is_lone) paste0(own$method[1], ": "), own$title[1]),
      if (vctrs::vec_unique_count(points$scale) > 1) own$scale[1],
      baselines
    )
    paste(lines, collapse = "\n")
  })
  factor(points$axis, labels = make.unique(unlist(titles), sep = " "))
}

baseline_text <- function(baselines) {
  sprintf("baseline %s", vapply(baselines, format, "", digits = 3))
}

# Lines of several models would hide each other, so each has a panel, on the shared axis.
time_panels <- function(points) {
  titles <- paste0(points$method, ": ", points$title)
  factor(titles, unique(titles[order(points$axis, points$method)]))
}

# The points of the `count` features that reach furthest on the first axis that has them, with a
# `label` whose levels run from the least of those to the most important.
top_features <- function(points, count, label_width) {
  # A difference matters whatever its sign.
  reach <- ifelse(startsWith(points$scale, "difference"), abs(points$importance), points$importance)
  ranked <- unique(points$feature[order(points$axis, -reach)])
  shown <- utils::head(ranked, count)
  points <- points[points$feature %in% shown, ]
  labels <- make.unique(shorten(shown, label_width), sep = " ")
  points$label <- factor(points$feature, rev(shown), rev(labels))
  droplevels(points)
}

# Long names often differ only at their ends, so the middle goes.
shorten <- function(text, width) {
  size <- nchar(text)
  ends <- paste0(substr(text, 1, width / 2 - 1), "...", substring(text, size - width / 2 + 3))
  ifelse(size > width, ends, text)
}

# Each of `titles` in lines of about `width` characters.
wrap_titles <- function(titles, width) {
  wrap <- function(lines) paste(strwrap(lines, width), collapse = "\n")
  vapply(strsplit(titles, "\n", fixed = TRUE), wrap, "")
}

# The height of each of the `points`. Those of one feature are spread about its line, in the order
# of the legend.
dodged_heights <- function(points) {
  turn <- stats::ave(as.integer(points$method), points$panel, FUN = function(codes) {
    places <- match(codes, sort(unique(codes)))
    (places - (max(places) + 1) / 2) * min(0.25, 0.7 / max(places))
  })
  as.integer(points$label) - turn
}

# Colours that the colour-blind can tell apart, as long as they last.
series_colours <- function(count) {
  own <- c("#1f5a96", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
  if (count <= length(own)) own[seq_len(count)] else grDevices::hcl.colors(count, "Dark 3")
}

# Symbols tell the series apart in black and white.
series_symbols <- function(count) {
  rep_len(c(19, 17, 15, 18, 1, 2, 0, 5), count)
}

# What colours stand for, in the order of the legend.
figure_series <- function(figure) {
  points <- figure$points
  if (figure$over_time) {
    return(factor(points$label, rev(levels(points$label))))
  }
  labels <- make.unique(shorten(levels(points$method), 40), sep = " ")
  baselines <- points$baseline[match(levels(points$method), points$method)]
  if (nlevels(points$axis) == 1 && !anyNA(baselines)) {
    labels <- paste0(labels, " (", baseline_text(baselines), ")")
  }
  factor(points$method, labels = labels)
}

# The units of the values, unless each panel's title has its own.
scale_title <- function(figure) {
  scales <- unique(figure$points$scale)
  if (length(scales) == 1) scales else "importance"
}

# Up to three panels stand in a row, and four in a square. Over time, a row has one axis.
panels_across <- function(figure) {
  count <- nlevels(figure$points$panel)
  methods <- nlevels(figure$points$method)
  if (figure$over_time && methods > 1) {
    methods
  } else if (count == 4) {
    2
  } else {
    min(count, 3)
  }
}

band_opacity <- 0.12
