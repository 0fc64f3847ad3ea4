# These take so many of hnswlib's locks that the check of lock order crawls, and loses the stacks
# that tsan_suppressions.txt needs. They are still checked for races.
set_tests_properties(Mapping2d.UmapSeparatesClustersAlsoWhenItLaysOutASample
                     Mapping2d.DependsOnTheSeedAndNotOnTheThreads
  PROPERTIES ENVIRONMENT_MODIFICATION "TSAN_OPTIONS=string_append: detect_deadlocks=0")
