# Rscript probe.R FILE NAME...: the files, packages and code that these names can reach.
local({
  arguments <- commandArgs(TRUE)
  files <- character()
  called <- function(call) if (is.call(call) && is.name(call[[1]])) as.character(call[[1]]) else ""
  walk <- function(node, visit) {
    visit(node)
    if (is.call(node) || is.pairlist(node)) {
      for (part in as.list(node)) if (!missing(part)) walk(part, visit)
    }
  }

  # Every top-level statement, with those of the files that are sourced by name.
  read <- function(file) {
    if (file %in% files) return(list())
    files <<- c(files, file)
    found <- as.list(parse(file, keep.source = FALSE, encoding = "UTF-8"))
    for (statement in found) walk(statement, function(node) {
      if (called(node) %in% c("source", "sys.source") && is.character(node[[2]])) {
        if (file.exists(node[[2]])) found <<- c(found, read(node[[2]]))
      }
    })
    found
  }
  statements <- read(arguments[1])

  # A function counts once its name is used. A name with a dot may be an S3 method, so it always does.
  defined <- vapply(statements, function(each) {
    plain <- called(each) %in% c("<-", "=") && is.name(each[[2]]) && called(each[[3]]) == "function"
    if (plain) as.character(each[[2]]) else ""
  }, "")
  used <- arguments[-1]
  packages <- character()
  kept <- logical(length(statements))
  repeat {
    computed <- any(c("get", "get0", "mget", "eval", "do.call", "match.fun") %in% used)
    new <- !kept & (computed | defined == "" | defined %in% used | grepl(".", defined, fixed = TRUE))
    if (!any(new)) break
    kept <- kept | new
    for (statement in statements[new]) walk(statement, function(node) {
      if (is.name(node)) used <<- union(used, as.character(node))
      # Text may become a formula.
      if (is.character(node)) {
        used <<- union(used, c(node, unlist(strsplit(node[grepl("[~(]", node)], "[^[:alnum:]_.]+"))))
      }
      if (called(node) %in% c("::", ":::", "library", "require", "requireNamespace")) {
        packages <<- union(packages, as.character(node[[2]]))
      }
    })
  }

  cat(paste0("file\t", normalizePath(files), "\n"), sep = "")
  cat("package\tR\t", as.character(getRversion()), "\n", sep = "")
  for (name in packages) {
    version <- tryCatch(as.character(packageVersion(name)), error = function(error) "absent")
    cat("package\tR ", name, "\t", version, "\n", sep = "")
  }
  for (statement in statements[kept]) {
    cat(paste0("code\t", deparse(statement, control = c("keepInteger", "keepNA", "digits17")), "\n"), sep = "")
  }
})
