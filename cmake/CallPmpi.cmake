# Copies the archive INPUT to OUTPUT, with each call of an MPI function turned to its PMPI_ name.
execute_process(COMMAND ${NM} --undefined-only ${INPUT} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " MPI_(T_)?[A-Za-z][a-z0-9_]+\n" functions "${symbols}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE " (.*)\n" "--redefine-sym=\\1=P\\1")
execute_process(COMMAND ${OBJCOPY} ${functions} ${INPUT} ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
