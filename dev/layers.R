# Checks the shape of R/: each file uses only its own layer and earlier ones, no files form a cycle,
# and the libraries' adapters use nothing that another package could not.

layers <- c(
  "extendr",
  "pfi",
  "util",
  "data",
  "native",
  "adapter",
  "model",
  "lib",
  "target",
  "loss",
  "learner",
  "worker",
  "engine",
  "sampler",
  "result",
  "method",
  "verb",
  "zzz"
)
# These hold plain helpers for R objects, and nothing of the pipeline.
open_to_adapters <- c("util", "data", "lib")

files <- list.files("R", "[.]R$")
layer <- setNames(sub("[-.].*", "", files), files)
exports <- parseNamespaceFile(basename(getwd()), dirname(getwd()))$exports

definitions <- lapply(setNames(nm = files), function(file) {
  code <- as.list(parse(file.path("R", file)))
  Filter(function(line) is.call(line) && identical(line[[1]], quote(`<-`)), code)
})
defined <- lapply(definitions, vapply, function(line) as.character(line[[2]]), "")
home <- setNames(rep(files, lengths(defined)), unlist(defined))

uses <- do.call(
  rbind,
  lapply(files, function(file) {
    as_function <- function(line) as.function(list(line[[3]]))
    names <- unlist(lapply(definitions[[file]], function(line) {
      codetools::findGlobals(as_function(line))
    }))
    names <- intersect(names, names(home)[home != file])
    data.frame(file = rep(file, length(names)), name = names, from = unname(home[names]))
  })
)

# Files that use none of the others, or that none of the others use, are in no cycle.
in_cycles <- function(uses) {
  kept <- uses$from %in% uses$file & uses$file %in% uses$from
  if (all(kept)) uses else in_cycles(uses[kept, ])
}

describe <- function(uses, fault) {
  sprintf("%s uses %s from %s, %s", uses$file, uses$name, uses$from, fault)
}
rank <- function(file) match(layer[file], layers)
is_private <- !layer[uses$from] %in% open_to_adapters & !uses$name %in% exports
faults <- c(
  sprintf("%s is in no layer", files[!layer %in% layers]),
  sprintf("%s is defined twice", names(home)[duplicated(names(home))]),
  describe(uses[which(rank(uses$from) > rank(uses$file)), ], "a later layer"),
  describe(in_cycles(uses), "in a cycle"),
  describe(uses[layer[uses$file] == "lib" & is_private, ], "which is not exported")
)
writeLines(faults)
quit(status = if (length(faults) > 0) 1 else 0)
