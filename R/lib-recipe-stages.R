# What each step of a trained recipe makes its columns from.

step_classes <- function(...) {
  paste0("step_", unlist(strsplit(c(...), " ", fixed = TRUE)))
}

# Steps that make each column from one column, whatever the other rows hold.
scaling_steps <- step_classes("center normalize scale")
columnwise_steps <- step_classes(
  "BoxCox YeoJohnson bin2factor bs count cut date discretize dummy factor2string harmonic holiday",
  "hyperbolic impute_lower impute_mean impute_median impute_mode indicate_na integer inverse",
  "invlogit log logit novel ns num2factor ordinalscore other percentile poly poly_bernstein range",
  "regex relevel relu spline_b spline_convex spline_monotone spline_natural spline_nonnegative",
  "sqrt string2factor time unknown unorder"
)

# Steps that only drop columns, or rows that no model could predict.
selection_steps <- step_classes("corr filter_missing lincomb naomit nzv rm select zv")

# Steps that add columns, each made from all that they read.
projection_steps <- step_classes("ica pca pls")
summary_steps <- step_classes("geodist kpca kpca_poly kpca_rbf")

# Steps that choose or add rows. They do not change what the outcome means.
row_steps <- step_classes(
  "adasyn arrange bsmote downsample filter naomit nearmiss rose sample slice smote smotenc tomek",
  "upsample"
)

# Whether `recipe` (or NULL) is known to have learnt nothing from the outcome.
is_recipe_unsupervised <- function(recipe) {
  others <- step_classes("ica interact pca ratio rename spatialsign")
  known <- c(scaling_steps, columnwise_steps, setdiff(selection_steps, "step_naomit"), others)
  all(vapply(baked_steps(recipe), inherits, logical(1), known))
}

baked_steps <- function(recipe) {
  Filter(function(step) !step$skip && !inherits(step, "check"), recipe$steps)
}

# `prepare` is what the library does to the data before it bakes them: it may convert columns, and
# add empty ones.
recipe_stages <- function(recipe, prepare) {
  columns <- unique(recipe$var_info$variable)
  start <- process_stage(
    function(X) {
      data <- prepare(X)
      data <- .subset(data, intersect(columns, names(data)))
      vctrs::new_data_frame(data, nrow(X), class = c("tbl_df", "tbl"))
    },
    function(X) rlang::set_names(rlang::syms(columns), columns),
    independent = TRUE
  )
  c(list(start), lapply(baked_steps(recipe), step_stage))
}

step_stage <- function(step) {
  stage <- function(sources, reads = NULL, ..., independent = TRUE) {
    bake <- function(X) recipes::bake(step, new_data = X)
    process_stage(bake, sources, reads, ..., independent = independent)
  }
  # A subclass may bake in its own way.
  kind <- class(step)[1]
  if (kind %in% c(scaling_steps, columnwise_steps)) {
    is_affine <- kind %in% scaling_steps || (kind == "step_range" && isFALSE(step$clipping))
    return(stage("same", step_columns(step), affine = is_affine))
  }
  if (kind %in% selection_steps) {
    return(stage(list()))
  }
  if (kind %in% c(projection_steps, summary_steps)) {
    reads <- step_columns(step)
    return(stage(list(), if (length(reads) > 0) reads, affine = kind %in% projection_steps))
  }
  switch(
    kind,
    step_rename = stage(function(X) renamed_sources(step, X)),
    step_intercept = stage(list(), character()),
    step_spatialsign = stage("all", if (!isTRUE(step$case_weights)) step_columns(step)),
    step_ratio = stage(ratio_sources(step)),
    step_interact = {
      terms <- Filter(function(terms) inherits(terms, "terms"), step$objects)
      is_bare <- all(vapply(terms, has_bare_variables, logical(1)))
      stage(function(X) interaction_sources(terms, step$sep, X), independent = is_bare)
    },
    step_mutate = stage(mutate_sources(step$inputs), independent = FALSE),
    step_impute_knn = ,
    step_impute_bag = ,
    step_impute_linear = stage(imputed_sources(step), independent = FALSE),
    stage("all", independent = FALSE)
  )
}

# A superset of the columns that a step works on. Steps record them in many fields, but always as
# text, as names or as the names of a matrix's columns.
step_columns <- function(step) {
  fields <- unclass(step)[setdiff(names(step), c("terms", "role", "id"))]
  mentioned <- lapply(fields, function(field) {
    c(if (is.character(field)) field, names(field), if (is.matrix(field)) colnames(field))
  })
  as.character(unique(unlist(mentioned, use.names = FALSE)))
}

renamed_sources <- function(step, X) {
  # Renaming leaves the columns in their order.
  rlang::set_names(rlang::syms(names(X)), names(recipes::bake(step, new_data = X)))
}

ratio_sources <- function(step) {
  pairs <- Map(c, step$columns$top, step$columns$bottom)
  rlang::set_names(pairs, vapply(pairs, function(pair) step$naming(pair[1], pair[2]), ""))
}

interaction_sources <- function(terms, separator, X) {
  sources <- do.call(c, lapply(unname(terms), formula_sources, X))
  sources <- as.list(sources[grepl(":", names(sources), fixed = TRUE)])
  names(sources) <- gsub(":", separator, names(sources))
  sources[!names(sources) %in% c(names(X), names(sources)[duplicated(names(sources))])]
}

# An unnamed expression, such as `across()`, may write any column, and `.by` groups the rows.
mutate_sources <- function(inputs) {
  names <- rlang::names2(inputs)
  if (all(nzchar(names) & !startsWith(names, "."))) {
    function(X) assignment_sources(inputs, names(X))
  } else {
    "all"
  }
}

imputed_sources <- function(step) {
  reads <- if (inherits(step, "step_impute_knn")) {
    rlang::set_names(lapply(step$columns, `[[`, "x"), vapply(step$columns, `[[`, "", "y"))
  } else {
    lapply(step$models, `[[`, "..imp_vars")
  }
  if (any(lengths(reads) == 0)) "all" else sequential_sources(Map(c, names(reads), reads))
}
