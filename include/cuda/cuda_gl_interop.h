#error "Gangway does not support graphics interoperation"
