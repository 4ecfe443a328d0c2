#error "Gangway does not support warp matrix functions"
