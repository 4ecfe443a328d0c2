#error "Gangway does not support asynchronous copies to shared memory"
