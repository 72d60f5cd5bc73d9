# An mlr3 pipeline, as stages of preprocessing before one learner.

# Operators that make each column from one column, whatever the other rows hold.
scaling_operators <- paste0("PipeOp", c("Scale", "ScaleMaxAbs", "ScaleRange"))
columnwise_operators <- paste0(
  "PipeOp",
  c(
    c("BoxCox", "CollapseFactors", "Encode", "EncodeImpact", "FixFactors", "HistBin", "MissInd"),
    c("QuantileBin", "YeoJohnson", paste0("Impute", c("Constant", "Mean", "Median", "Mode", "OOR")))
  )
)
# These draw what they impute, so their result depends on the other rows if any value is missing.
drawing_operators <- paste0("PipeOpImpute", c("Hist", "Sample"))
projection_operators <- paste0("PipeOp", c("PCA", "ICA"))
selection_operators <- paste0("PipeOp", c("Filter", "RemoveConstants", "Select"))
# These change only the rows that are trained on.
row_operators <- paste0("PipeOp", c("ClassBalancing", "ClassWeights", "Smote", "Subsample"))

# The parts of a GraphLearner; NULL unless it is preprocessing, one learner and perhaps a threshold.
# * `learner`, `stages`: the trained learner, and what comes before it.
# * `has_threshold`: whether one comes after it.
# * `keeps_rows`: whether the learner is known to have been trained on rows as they are predicted.
mlr3_pipeline <- function(estimator) {
  if (class(estimator)[1] != "GraphLearner" || !inherits(estimator$model, "graph_learner_model")) {
    return(NULL)
  }
  graph <- estimator$graph_model
  last <- graph$pipeops[[graph$output$op.id]]
  has_threshold <- class(last)[1] == "PipeOpThreshold"
  if (has_threshold) {
    last <- operators_before(graph, last)[[1]]
  }
  if (class(last)[1] != "PipeOpLearner") {
    return(NULL)
  }
  path <- operator_path(graph, operators_before(graph, last)[[1]])
  learner <- last$learner_model
  if (is.null(path) || !inherits(learner, "Learner")) {
    return(NULL)
  }
  repeatable <- c(
    scaling_operators,
    columnwise_operators,
    projection_operators,
    selection_operators,
    paste0("PipeOp", c("Copy", "FeatureUnion", "Learner", "NOP", "RenameColumns", "Threshold"))
  )
  kinds <- vapply(graph$pipeops, function(operator) class(operator)[1], "")
  list(
    learner = learner,
    stages = path_stages(path, estimator$state$train_task, ""),
    has_threshold = has_threshold,
    keeps_rows = all(kinds %in% repeatable)
  )
}

# What feeds each input of an `operator`; NULL stands for the pipeline's own input.
operators_before <- function(graph, operator) {
  edges <- as.data.frame(graph$edges)
  edges <- edges[edges$dst_id == operator$id, ]
  if (nrow(edges) == 0) {
    return(list(NULL))
  }
  unname(graph$pipeops[edges$src_id[order(match(edges$dst_channel, operator$input$name))]])
}

# The operators up to `operator`, in order; NULL if one is not preprocessing. A union is a list of
# its `operator` and the paths of its `branches`, from where they part.
operator_path <- function(graph, operator) {
  if (is.null(operator)) {
    return(list())
  }
  paths <- lapply(operators_before(graph, operator), operator_path, graph = graph)
  kind <- class(operator)[1]
  if (any(vapply(paths, is.null, logical(1)))) {
    return(NULL)
  }
  if (kind == "PipeOpFeatureUnion") {
    return(union_path(operator, paths))
  }
  if (kind %in% c("PipeOpNOP", "PipeOpCopy", row_operators)) {
    return(paths[[1]])
  }
  if (inherits(operator, c("PipeOpTaskPreproc", "PipeOpImpute")) && kind != "PipeOpColRoles") {
    c(paths[[1]], operator)
  }
}

union_path <- function(operator, paths) {
  # An input that no edge feeds takes the pipeline's own.
  if (!identical(operator$input$name, "...") && length(paths) != nrow(operator$input)) {
    return(NULL)
  }
  is_shared <- function(position) {
    all(vapply(paths, function(path) identical(path[[position]], paths[[1]][[position]]), TRUE))
  }
  shared <- sum(cumprod(vapply(seq_len(min(lengths(paths))), is_shared, logical(1))))
  branches <- lapply(paths, function(path) path[seq_along(path) > shared])
  c(paths[[1]][seq_len(shared)], list(list(operator = operator, branches = branches)))
}

# One table holds all branches side by side. The names of a branch's columns start with its `tag`.
path_stages <- function(path, task, tag) {
  stages <- lapply(path, function(part) {
    if (is.environment(part)) {
      list(operator_stage(part, task, tag))
    } else {
      union_stages(part, task, tag)
    }
  })
  do.call(c, c(list(list()), stages))
}

union_stages <- function(union, task, tag) {
  tags <- paste0(tag, seq_along(union$branches), "/")
  prefixes <- rep_len(as.character(c(union$operator$inprefix, "")), length(tags))
  prefixes <- paste0(tag, prefixes, ifelse(nzchar(prefixes), ".", ""))
  c(
    list(retag_stage(rep(tag, length(tags)), tags)),
    do.call(c, Map(path_stages, union$branches, list(task), tags)),
    list(retag_stage(tags, prefixes))
  )
}

# Copies the columns with each tag in `from` to that in `to`.
retag_stage <- function(from, to) {
  originals <- function(X) {
    own <- lapply(from, function(tag) names(X)[startsWith(names(X), tag)])
    renamed <- Map(function(own, from, to) tagged(untagged(own, from), to), own, from, to)
    others <- setdiff(names(X), unlist(own))
    originals <- rlang::set_names(c(others, unlist(own)), c(others, unlist(renamed)))
    originals[!duplicated(names(originals))]
  }
  process_stage(
    function(X) {
      chosen <- originals(X)
      plain_frame(X, match(chosen, names(X)), names(chosen))
    },
    function(X) rlang::syms(originals(X)),
    independent = TRUE
  )
}

tagged <- function(names, tag) {
  paste0(tag, names, recycle0 = TRUE)
}

untagged <- function(names, tag) {
  substring(names, nchar(tag) + 1)
}

operator_stage <- function(operator, task, tag) {
  kind <- class(operator)[1]
  state <- operator$state
  is_affine <- kind %in% c(scaling_operators, projection_operators)
  run <- operator_function(operator, task, is_affine)
  process <- function(X) {
    is_own <- startsWith(names(X), tag)
    made <- run(plain_frame(X, which(is_own), untagged(names(X)[is_own], tag)))
    made <- rlang::set_names(frame_columns(made), tagged(names(made), tag))
    vctrs::new_data_frame(c(frame_columns(X)[!is_own], made), nrow(X))
  }
  reads <- tagged(state[["dt_columns"]] %||% state$affected_cols, tag)
  stage <- function(sources, reads, independent = TRUE) {
    process_stage(process, sources, reads, affine = is_affine, independent = independent)
  }
  if (kind %in% c(scaling_operators, columnwise_operators, drawing_operators)) {
    stage("same", reads, !kind %in% drawing_operators)
  } else if (kind %in% selection_operators) {
    stage(list(), NULL)
  } else if (kind %in% c(projection_operators, "PipeOpSpatialSign")) {
    stage("all", reads)
  } else if (kind %in% c("PipeOpMutate", "PipeOpRenameColumns")) {
    stage(assigned_sources(operator, tag), NULL, kind != "PipeOpMutate")
  } else {
    stage("all", NULL, FALSE)
  }
}

assigned_sources <- function(operator, tag) {
  values <- operator$param_set$values
  sources <- if (class(operator)[1] == "PipeOpMutate") {
    assignment_sources(lapply(values$mutation, rlang::as_quosure), operator$state$affected_cols)
  } else {
    renaming <- values$renaming[names(values$renaming) %in% operator$state$affected_cols]
    rlang::set_names(rlang::syms(names(renaming)), renaming)
  }
  retagged <- lapply(sources, function(source) {
    names <- tagged(as.character(source), tag)
    if (is.name(source)) as.name(names) else names
  })
  rlang::set_names(retagged, tagged(names(sources), tag))
}

# What a trained `operator` makes of a data frame of features. `task` is the pipeline's own.
operator_function <- function(operator, task, is_affine) {
  layout <- as.data.frame(operator$state$intasklayout)
  if (is_affine) {
    # An operator insists on the types that it was trained on, but these work alike on any number.
    layout$type[layout$type == "integer" & layout$id %in% operator$state$dt_columns] <- "numeric"
    operator$state$intasklayout <- data.table::as.data.table(layout, key = "id")
  }
  target <- task$target_names
  is_classif <- task$task_type == "classif"
  unknown <- if (is_classif) factor(NA, task$class_names) else NA_real_
  new_task <- if (is_classif) mlr3::TaskClassif$new else mlr3::TaskRegr$new
  function(X) {
    columns <- frame_columns(X)
    for (type in c("integer", "numeric")) {
      typed <- layout$id[layout$type == type]
      columns[typed] <- lapply(columns[typed], as.vector, type)
    }
    columns[[target]] <- rep(unknown, nrow(X))
    given <- new_task("pfi", vctrs::new_data_frame(columns, nrow(X)), target)
    made <- operator$predict(list(given))[[1]]
    made$data(cols = made$feature_names)
  }
}
